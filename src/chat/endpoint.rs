//! A client of the OpenAI-compatible chat API, as vLLM, llama.cpp and Ollama serve it.

use super::opened::Origin;
use super::reply::Reply;
use super::sending::Sending;
use crate::analysis::{DecodingOptions, Request};
use crate::control::Control;
use crate::error::{Context, Error, Result, fail, misuse};
use crate::model::ModelInfo;
use crate::system::variable;
use crate::web::{agent, cancellable, pause, proxy_unless_local, retry_after};
use rayon::prelude::*;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use ureq::Agent;
use ureq::http::{Method, Request as HttpRequest, Uri};

/// Its own name, so that a key for one service is never sent to another unasked.
pub const KEY_VARIABLE: &str = "LEAKSCOPE_API_KEY";
/// The usual limit of a reply, which leaves a server's model some room to reason.
pub const SERVER_TOKENS: usize = 512;
const MOST_CONCURRENCY: usize = 64;
const CONNECT_PATIENCE: Duration = Duration::from_secs(20);
const REPLY_PATIENCE: Duration = Duration::from_secs(900);
const ATTEMPTS: u32 = 5;
/// The pause doubles after each attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
const MAX_REPLY_BYTES: u64 = 100_000_000;
const QUOTED_CHARACTERS: usize = 300;
/// The most that vLLM and Ollama give by default.
const RIVALS: usize = 20;

/// What a user has named. No stored file can name one.
#[derive(Debug, Clone, PartialEq)]
pub struct EndpointSpec {
    pub address: String,
    /// `None` takes the server's only model.
    pub model: Option<String>,
    /// The most requests at once.
    pub concurrency: usize,
}

impl EndpointSpec {
    pub const USUAL_CONCURRENCY: usize = 4;

    /// The address that the API's routes start with.
    pub fn base(&self) -> Result<String> {
        if self.address.contains(['@', '?', '#']) {
            misuse!("the endpoint's address must hold no user, key or query; put a key in {KEY_VARIABLE}");
        }
        let address = self.address.trim().trim_end_matches('/').trim_end_matches("/chat/completions");
        let is_web = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some();
        let Some(uri) = address.parse::<Uri>().ok().filter(is_web) else {
            misuse!("{address:?} is no endpoint; give an address such as http://localhost:8000/v1");
        };
        if !(1..=MOST_CONCURRENCY).contains(&self.concurrency) {
            misuse!("the concurrency is {}; it must be from 1 to {MOST_CONCURRENCY}", self.concurrency);
        }
        Ok(if uri.path() == "/" { format!("{address}/v1") } else { address.into() })
    }
}

/// What is wanted of one request beside its text.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted<'a> {
    Text,
    Probabilities,
    /// The probabilities of what follows this start of the reply.
    Continuation(&'a str),
}

struct Response {
    status: u16,
    retry_after: Option<Duration>,
    body: String,
}

pub struct Endpoint {
    pub base: String,
    pub model: String,
    key: Option<String>,
    agent: Agent,
    /// Its threads are the requests in flight.
    pool: rayon::ThreadPool,
    refuses_probabilities: AtomicBool,
}

impl Endpoint {
    /// Finds the server and its model. No image is sent yet.
    pub fn connect(spec: &EndpointSpec, control: &Control) -> Result<Self> {
        let base = spec.base()?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(spec.concurrency).build();
        let mut endpoint = Self {
            base,
            model: spec.model.clone().unwrap_or_default(),
            key: variable(KEY_VARIABLE).map(|key| key.trim().to_owned()),
            agent: agent(CONNECT_PATIENCE),
            pool: pool.context(|| "cannot start the threads for the server")?,
            refuses_probabilities: false.into(),
        };
        let listing = endpoint.send_once(Method::GET, "models", Vec::new(), control)?;
        endpoint.check_is_admitted(&listing)?;
        if spec.model.is_none() {
            let listed: Value = serde_json::from_str(&listing.body).unwrap_or_default();
            let names =
                Vec::from_iter(listed["data"].as_array().into_iter().flatten().filter_map(|own| own["id"].as_str()));
            endpoint.model = match names[..] {
                [only] => only.into(),
                [] => misuse!("{} lists no model; check the address, or name one with --model", endpoint.base),
                _ => misuse!("{} has several models; name one of these: {}", endpoint.base, names.join(", ")),
            };
        }
        Ok(endpoint)
    }

    pub fn info(&self) -> ModelInfo {
        ModelInfo { name: self.model.clone(), device: format!("server {}", self.base), ..ModelInfo::default() }
    }

    fn send_once(&self, method: Method, route: &str, body: Vec<u8>, control: &Control) -> Result<Response> {
        let mut request = HttpRequest::builder().method(method).uri(format!("{}/{route}", self.base));
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let Ok(request) = request.header("Content-Type", "application/json").body(body) else {
            misuse!("{KEY_VARIABLE} holds a character that no key has; set it again");
        };
        let proxy = proxy_unless_local(request.uri());
        let patience = if request.method() == Method::GET { CONNECT_PATIENCE } else { REPLY_PATIENCE };
        let request = self.agent.configure_request(request).proxy(proxy).timeout_global(Some(patience)).build();
        let agent = self.agent.clone();
        let exchange = move || -> Result<Response, ureq::Error> {
            let mut response = agent.run(request)?;
            let (status, retry_after) = (response.status().as_u16(), retry_after(&response));
            let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES).lossy_utf8(true).read_to_string()?;
            Ok(Response { status, retry_after, body })
        };
        cancellable(control, exchange)?.map_err(|cause| {
            Error::Disconnected(format!(
                "no whole answer came from {} ({cause}); check that the server runs, and try again",
                self.base
            ))
        })
    }

    /// The server's own words, which may quote the key.
    fn complaint(&self, Response { status, body, .. }: &Response) -> String {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let said = ["/error/message", "/error", "/message", "/detail"].iter().find_map(|at| json.pointer(at)?.as_str());
        let said = said.unwrap_or(body).trim();
        let said = self.key.as_ref().map_or(said.into(), |key| said.replace(key, "…"));
        format!("{} answered HTTP {status}: {said:.QUOTED_CHARACTERS$}", self.base)
    }

    fn check_is_admitted(&self, response: &Response) -> Result<()> {
        let remedy = match response.status {
            401 | 403 => format!("put its key in {KEY_VARIABLE}"),
            300..=399 => "images follow no redirect, so give the server's own address".into(),
            _ => return Ok(()),
        };
        Err(Error::Disconnected(format!("{}; {remedy}", self.complaint(response))))
    }

    /// Sends `body`, and again while the connection fails or the server is busy.
    fn post(&self, body: &Value, control: &Control) -> Result<Response> {
        let mut attempts = 0;
        loop {
            let start = Instant::now();
            let response = self.send_once(Method::POST, "chat/completions", body.to_string().into(), control);
            let asked_for = match &response {
                Ok(own) if matches!(own.status, 408 | 429 | 500..=599) => own.retry_after,
                Err(Error::Disconnected(_)) => None,
                _ => return response,
            };
            if let Some(long) = asked_for.filter(|&length| length > LONGEST_PAUSE) {
                let seconds = long.as_secs();
                return Err(Error::Disconnected(format!("{} asks to wait {seconds} s; try again then", self.base)));
            }
            let usual = FIRST_PAUSE * (1 << attempts);
            attempts += 1;
            if attempts == ATTEMPTS || start.elapsed() >= REPLY_PATIENCE {
                // If the server is still there, only this request has failed.
                return response.or_else(|lost| {
                    self.send_once(Method::GET, "models", Vec::new(), control)?;
                    fail!("{lost}")
                });
            }
            pause(asked_for.unwrap_or_default().max(usual), &self.base, control)?;
        }
    }

    pub fn ask(&self, sending: &Sending, options: DecodingOptions, wanted: Wanted, control: &Control) -> Result<Reply> {
        let mut messages = Origin::default().messages(sending)?;
        let mut body = json!({
            "model": self.model, "temperature": options.temperature, "seed": options.seed,
            "max_tokens": options.max_tokens, "stream": false,
        });
        let asks_for_more = wanted != Wanted::Text && !self.refuses_probabilities.load(Ordering::Relaxed);
        if asks_for_more {
            (body["logprobs"], body["top_logprobs"]) = (true.into(), RIVALS.into());
        }
        if let Wanted::Continuation(start) = wanted {
            messages.push(json!({"role": "assistant", "content": start}));
            (body["continue_final_message"], body["add_generation_prompt"]) = (true.into(), false.into());
        }
        body["messages"] = messages.into();
        let response = self.post(&body, control)?;
        self.check_is_admitted(&response)?;
        match response.status {
            200..=299 => {}
            400 | 422 if asks_for_more && wanted == Wanted::Probabilities => {
                let reply = self.ask(sending, options, Wanted::Text, control)?;
                self.refuses_probabilities.store(true, Ordering::Relaxed);
                return Ok(reply);
            }
            404 => {
                return Err(Error::Disconnected(format!(
                    "{}; check the address and the model",
                    self.complaint(&response)
                )));
            }
            _ => fail!("{}", self.complaint(&response)),
        }
        let json =
            serde_json::from_str(&response.body).context(|| format!("the answer of {} is no whole JSON", self.base))?;
        Reply::read(&json).context(|| format!("{} failed", self.base))
    }

    /// Does `work` for each of `items`, with no more at once than the user allows.
    pub fn for_each<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
        self.pool.install(|| items.par_iter().with_max_len(1).map(&work).collect())
    }

    /// The text that the method of `request` gets.
    pub fn answer(&self, request: &Request, control: &Control) -> Result<Reply> {
        let sendings = Sending::all_of(request)?;
        let replies = self.for_each(&sendings, |own| self.ask(own, request.settings.options, Wanted::Text, control))?;
        Ok(Reply::joined(replies, &request.asked_images()))
    }
}

#[test]
fn an_address_may_be_given_as_clients_take_it() {
    let base = |address: &str| EndpointSpec { address: address.into(), model: None, concurrency: 1 }.base();
    for address in ["http://h:1", "http://h:1/", "http://h:1/v1/", "http://h:1/v1/chat/completions"] {
        assert_eq!(base(address).unwrap(), "http://h:1/v1");
    }
    for wrong in ["h:1", "file:///v1", "http://me:key@h/v1", "http://h/v1?key=1"] {
        assert!(base(wrong).is_err_and(|refusal| !refusal.to_string().contains("key@")), "{wrong}");
    }
}
