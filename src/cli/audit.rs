//! `leakscope audit`

use super::args::{ForceArgument, RunArguments, SystemArgument};
use super::endpoint::EndpointArguments;
use super::method::ParameterArguments;
use super::report::{check_some_row_is_good, print};
use super::terminal::Terminal;
use crate::analysis::{Choices, Defaults};
use crate::batch::eval::{AUDIT_TOKENS, Answerer, Approach, Paired, Results, Shard};
use crate::chat::{Endpoint, SERVER_TOKENS};
use crate::dataset::AuditSpec;
use crate::error::{Result, fail};
use crate::report::Report;
use crate::service::{Audit, AuditOrder};
use std::path::PathBuf;

/// Where --same-as keeps its audit, within the server's folder.
const OWN_FOLDER: &str = "here";

#[derive(clap::Args)]
pub struct AuditArguments {
    /// The folder for the results; run the same command again to resume
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    force: ForceArgument,
    /// The numbers of images in a set
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_values_t = AuditSpec::default().images)]
    images: Vec<usize>,
    /// The number of questions. --seed decides them
    #[arg(long, value_name = "N", default_value_t = AuditSpec::default().rows)]
    rows: usize,
    /// Also ask about these photos, with the model's answer on each alone as the truth
    #[arg(long, value_name = "FOLDER")]
    photos: Option<PathBuf>,
    /// Remedies to rank on the same questions: labels, alone, gate, focus, vcd, targeted, contrast, delimiter, isolate or
    /// recipe. A name may carry labels and values, as in contrast+labels. A server can run labels and alone
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    method: Vec<Approach>,
    #[command(flatten)]
    parameters: ParameterArguments,
    /// Also test the baseline's answers as `check` does, and say how often its verdict is right
    #[arg(long)]
    verdicts: bool,
    #[arg(long, value_name = "N", help = format!("The most tokens in an answer [default: {AUDIT_TOKENS}, and {SERVER_TOKENS} on a server]"))]
    max_tokens: Option<usize>,
    #[command(flatten)]
    system: SystemArgument,
    /// Ask every Nth block of four questions, starting with the Ith (from 1)
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    #[command(flatten)]
    run: RunArguments,
    #[command(flatten)]
    endpoint: EndpointArguments,
}

impl AuditArguments {
    fn order(&self) -> Result<AuditOrder> {
        Ok(AuditOrder {
            spec: AuditSpec {
                images: self.images.clone(),
                rows: self.rows,
                tests_verdicts: self.verdicts,
                ..AuditSpec::default()
            },
            photos: self.photos.clone(),
            out: self.out.clone(),
            methods: self.method.clone(),
            choices: Choices { max_tokens: self.max_tokens, ..self.parameters.choices(&self.run)? },
            system: self.system.system.clone(),
            shard: self.shard,
        })
    }

    /// Without a `model`, it is that of --model.
    fn audit_here(&self, order: &AuditOrder, model: Option<&str>, terminal: &Terminal) -> Result<(Results, Report)> {
        let prepare = |defaults: &Defaults| {
            Audit::prepare(order.request(Some(defaults))?, self.force.replace(), &terminal.control)
        };
        // What is wrong with the order is said before a download.
        prepare(&Defaults::default())?;
        let (mut client, defaults) =
            model.map_or_else(|| self.run.open(terminal), |name| self.run.open_named(name, terminal))?;
        prepare(&defaults)?.run(Answerer::Here(client.here()?.session(&terminal.control)?), &terminal.control)
    }
}

pub fn run(arguments: &AuditArguments) -> Result<()> {
    arguments.run.refuse_remote("audit")?;
    let (order, terminal) = (arguments.order()?, Terminal::new());
    let (results, mut report) = match arguments.endpoint.spec(&arguments.run)? {
        None => arguments.audit_here(&order, None, &terminal)?,
        Some(spec) => {
            let audit = Audit::prepare(order.request(None)?, arguments.force.replace(), &terminal.control)?;
            audit.run(Answerer::Server(&Endpoint::connect(&spec, &terminal.control)?), &terminal.control)?
        }
    };
    if let Some(model) = arguments.endpoint.same_as.as_ref().filter(|_| results.summary.all.rows > 0) {
        let own = AuditOrder { out: order.out.join(OWN_FOLDER), ..order.clone() };
        arguments.audit_here(&own, Some(model), &terminal)?;
        let Some(paired) = Paired::read(&[own.out, order.out])? else {
            fail!("internal error: one of two audits is missing")
        };
        let both = paired.report(true);
        report.json["fault"] = both.json["fault"].clone();
        report.json["difference"] = both.json["difference"].clone();
        let finding =
            report.finding.into_iter().chain(both.finding).reduce(|first, second| format!("{first} {second}"));
        report = Report { finding, json: report.json, tables: [both.tables, results.places_read()].concat(), ..both };
    }
    print(terminal, &report, arguments.run.json)?;
    check_some_row_is_good(&results)
}
