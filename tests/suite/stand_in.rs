//! A chat server on loopback that can have the faults which no real one shows on demand.

use base64::prelude::{BASE64_STANDARD, Engine};
use leakscope::internal::*;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub struct Received {
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
}

pub struct Response {
    pub status: u16,
    pub headers: String,
    pub body: Vec<u8>,
}

pub struct StandIn {
    pub address: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Received {
    fn parts(&self) -> impl Iterator<Item = &Value> {
        self.body["messages"].as_array().unwrap().iter().filter_map(|message| message["content"].as_array()).flatten()
    }

    pub fn pictures(&self) -> Vec<Picture> {
        let addresses = self.parts().filter_map(|part| part["image_url"]["url"].as_str());
        let decode = |address: &str| BASE64_STANDARD.decode(address.split_once(',').unwrap().1).unwrap();
        addresses.map(|address| Picture::from_bytes("sent", decode(address)).unwrap()).collect()
    }

    /// The text of the user's messages.
    pub fn text(&self) -> String {
        self.parts().filter_map(|part| part["text"].as_str()).collect()
    }
}

pub fn failure(status: u16, headers: &str, message: &str) -> Response {
    Response { status, headers: headers.into(), body: json!({"error": {"message": message}}).to_string().into() }
}

pub fn completion(text: &str, change: impl FnOnce(&mut Value)) -> Response {
    let mut json = json!({"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]});
    change(&mut json);
    Response { status: 200, headers: String::new(), body: json.to_string().into() }
}

fn read(stream: &TcpStream) -> Received {
    let mut reader = BufReader::new(stream);
    let lines = Vec::from_iter(reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    let length = lines.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    let _ = reader.read_exact(&mut body);
    Received { head: lines.join("\n"), body: serde_json::from_slice(&body).unwrap_or_default() }
}

impl StandIn {
    /// It lists one model, and `answer` gets every other request.
    pub fn start(answer: impl Fn(&Received) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: format!("http://{}", listener.local_addr().unwrap()), received: Arc::default() };
        let (log, answer) = (server.received.clone(), Arc::new(answer));
        let serve = move |mut stream: TcpStream| {
            let request = read(&stream);
            let Response { status, headers, body } = match request.head.starts_with("GET /v1/models") {
                true => completion("", |json| *json = json!({"data": [{"id": "stand-in"}]})),
                false => {
                    log.lock().unwrap().push(request.clone());
                    answer(&request)
                }
            };
            let head =
                format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n", body.len());
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let serve = serve.clone();
                std::thread::spawn(move || serve(stream));
            }
        });
        server
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    /// Reads the drawings of `spec` without error, but gets only the images that `arrive`. Where the asked place is
    /// beyond those, it takes the last. An image is 100 tokens, and a prompt 20.
    pub fn reading(spec: AuditSpec, arrive: fn(Vec<Picture>) -> Vec<Picture>) -> Self {
        let mut facts = HashMap::new();
        let mut questions = HashMap::new();
        for row in Dataset::planted(Generator::new(spec, None).unwrap()).rows() {
            let case = row.unwrap().case.unwrap();
            let Case::Planted(planted) = &case else { unreachable!() };
            facts.extend(
                case.pictures().unwrap().iter().zip(&planted.facts).map(|(own, fact)| (own.digest, fact[0].clone())),
            );
            let thing = planted.holder.map(|holder| planted.facts[holder][0].clone());
            questions.insert(planted.alone_prompt.clone(), (Some(0), thing.clone()));
            questions.insert(planted.prompt.clone(), (planted.place, thing));
        }
        Self::start(move |request| {
            let seen = Vec::from_iter(arrive(request.pictures()).iter().map(|own| facts[&own.digest].clone()));
            // The method alone keeps a question's noun, and rewords one about each image.
            let (place, thing) = questions
                .get(&request.text())
                .or(questions.get(&request.text().replace("the picture", "the image")))
                .unwrap_or(&(None, None));
            let text = match (place.map(|place| &seen[place.min(seen.len() - 1)]), thing) {
                (None, _) => seen.join(", "),
                (Some(fact), None) => fact.clone(),
                (Some(fact), Some(thing)) => if fact == thing { "Yes." } else { "No." }.into(),
            };
            completion(&text, |json| json["usage"] = json!({"prompt_tokens": 20 + 100 * seen.len()}))
        })
    }
}

pub fn without_every_second(pictures: Vec<Picture>) -> Vec<Picture> {
    pictures.into_iter().step_by(2).collect()
}
