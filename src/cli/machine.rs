//! The flags that say where a model runs.

use super::names::variant;
use crate::compute::{DeviceChoice, Precision};
use crate::engine::CacheLimits;
use crate::model::ModelSpec;
use crate::service::{Client, Remote};

#[derive(clap::Args)]
pub struct RemoteArguments {
    /// Run the model on this host, through ssh. Folders of models and adapters are then that machine's
    #[arg(long, value_name = "HOST")]
    remote: Option<String>,
    /// The same through any line that starts `leakscope serve`, such as one with srun
    #[arg(long, value_name = "SHELL_LINE", conflicts_with = "remote")]
    remote_command: Option<String>,
}

impl RemoteArguments {
    pub fn remote(&self) -> Option<Remote> {
        self.remote.clone().map(Remote::Host).or(self.remote_command.clone().map(Remote::Command))
    }

    pub fn client(&self, spec: ModelSpec) -> Client {
        Client::new(spec, self.remote(), CacheLimits::default())
    }
}

/// The flags of the commands that open no model.
#[derive(clap::Args)]
pub struct MachineArguments {
    /// The device that is checked, or whose free memory the models are held against
    #[arg(long, default_value = "auto", value_parser = variant::<DeviceChoice>())]
    device: DeviceChoice,
    #[command(flatten)]
    remote: RemoteArguments,
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
}

impl MachineArguments {
    pub fn client(&self, precision: Precision) -> Client {
        self.remote.client(ModelSpec { device: self.device, precision, ..ModelSpec::default() })
    }
}
