//! The flags of the methods' parameters, made from their declarations.

use crate::batch::eval::Grid;
use crate::method::{Domain, Method, Parameter, Scope, Stops, Value, Values};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command};

pub type SharedValues = ValueArguments<{ Scope::Shared as u8 }>;
pub type MethodValues = ValueArguments<{ Scope::Method as u8 }>;
pub type AnswerValues = ValueArguments<{ Scope::Answer as u8 }>;

/// A flag for each parameter of one scope.
pub struct ValueArguments<const SCOPE: u8>(pub Values);

fn flag(name: String, domain: Domain) -> Arg {
    let parse = move |text: &str| domain.parse(text);
    let flag = Arg::new(&name).long(name).value_parser(parse);
    match domain {
        Domain::Number { .. } => flag.value_name("NUMBER").allow_hyphen_values(true),
        Domain::Names(names) => {
            flag.value_name("NAME").value_parser(PossibleValuesParser::new(names).try_map(move |name| parse(&name)))
        }
        Domain::Layers => flag.value_name("FIRST-LAST"),
        Domain::Image => flag.value_name("K"),
        Domain::Switch => flag.action(ArgAction::Set).num_args(0).default_missing_value("true"),
    }
}

fn help(parameter: Parameter) -> String {
    let declaration = parameter.declaration();
    let mut help = declaration.help.to_owned();
    if let Domain::Number { least, most, .. } = declaration.domain {
        help += &format!(" From {least} to {most}.");
    }
    if declaration.scope != Scope::Shared {
        help += &format!(" For {}.", Method::names_of_those_with(parameter));
    }
    let own_start = |method: Method| Some(format!("{} for {method}", method.definition().starts.get(parameter)?));
    let starts =
        Vec::from_iter(declaration.start.iter().map(Value::to_string).chain(Method::all().filter_map(own_start)));
    if starts.is_empty() { help } else { format!("{help} [default: {}]", starts.join("; ")) }
}

fn grid_help(parameter: Parameter, stops: Stops) -> String {
    let usual = match stops {
        Stops::Numbers(numbers) => Vec::from_iter(numbers.iter().map(f64::to_string)).join(","),
        Stops::Names(names) => names.join(","),
        Stops::Slider => "ten steps from 0 to the end of the method's slider".into(),
        Stops::Bands(_) => "the method's own, and equal parts of the model".into(),
    };
    format!("The values of {} to try [default: {usual}]", parameter.noun())
}

fn of_scope(scope: u8) -> impl Iterator<Item = Parameter> {
    Parameter::all().filter(move |parameter| parameter.scope() as u8 == scope)
}

fn searched() -> impl Iterator<Item = (Parameter, (&'static str, Stops))> {
    Parameter::all().filter_map(|parameter| Some((parameter, parameter.declaration().search?)))
}

impl<const SCOPE: u8> clap::Args for ValueArguments<SCOPE> {
    fn augment_args(command: Command) -> Command {
        command.args(of_scope(SCOPE).map(|own| flag(own.to_string(), own.domain()).help(help(own))))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const SCOPE: u8> clap::FromArgMatches for ValueArguments<SCOPE> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(of_scope(SCOPE).filter_map(|own| Some((own, *matches.get_one(&own.to_string())?))).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

/// For each parameter that `tune` searches, a flag that lists its values.
impl clap::Args for Grid {
    fn augment_args(command: Command) -> Command {
        command.args(searched().map(|(parameter, (name, stops))| {
            let list = flag(name.into(), parameter.domain()).action(ArgAction::Append).value_delimiter(',');
            list.help(grid_help(parameter, stops))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Grid {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |(parameter, (name, _))| Some((parameter, matches.get_many(name)?.copied().collect()));
        Ok(Self(searched().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
