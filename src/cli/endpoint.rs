//! The flags that name a chat server.

use super::args::RunArguments;
use crate::chat::{EndpointSpec, KEY_VARIABLE};
use crate::error::Result;

#[derive(clap::Args)]
#[command(next_help_heading = "A chat server")]
pub struct EndpointArguments {
    #[arg(long, value_name = "URL", help = format!(
        "Ask an OpenAI-compatible server, such as http://localhost:8000/v1. --model is then its name there, and \
         {KEY_VARIABLE} holds any key"
    ))]
    endpoint: Option<String>,
    /// The most requests that the server gets at once
    #[arg(long, value_name = "N", default_value_t = EndpointSpec::USUAL_CONCURRENCY, requires = "endpoint")]
    concurrency: usize,
    /// Also run the server's model here, from this hub id or folder, and say whose fault a leak is
    #[arg(long, value_name = "ID_OR_FOLDER", requires = "endpoint")]
    pub same_as: Option<String>,
}

impl EndpointArguments {
    pub fn spec(&self, run: &RunArguments) -> Result<Option<EndpointSpec>> {
        let Some(address) = self.endpoint.clone() else { return Ok(None) };
        if self.same_as.is_none() {
            run.refuse_for_a_server()?;
        }
        let spec = EndpointSpec { address, model: run.model.clone(), concurrency: self.concurrency };
        spec.base().map(|_| Some(spec))
    }
}
