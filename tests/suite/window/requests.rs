//! Chat requests, chat servers, fixes and pages in the window.

use super::*;
use crate::chat_servers::leaky;
use crate::stand_in::{Response, StandIn};

impl Window {
    pub fn use_server(&mut self, address: &str) {
        self.click("Model:");
        self.click("Chat server");
        self.enter("Server address", address);
    }

    fn paste(&mut self, text: String) {
        self.0.event(egui::Event::Paste(text));
        self.settle();
    }
}

#[test]
fn a_dropped_request_is_checked_on_the_chosen_server_and_fixed() {
    let (folder, server) = (tempfile::tempdir().unwrap(), leaky(false));
    let mut window = open(folder.path(), &[image("wide.png")]);
    window.use_server(&server.address);
    window.drop_files(&[case("requests/openai.json").into()]);
    assert!(server.received().is_empty());
    window.click("Run");
    assert_eq!(window.text(" took "), "The server took “red” from image 1, though you asked about image 2.");
    window.text("Evidence: only the words");
    window.click("Fix it…");
    window.text("Send only image 2");
    let path = folder.path().join("fixed.json");
    window.enter("Request file", path.to_str().unwrap());
    let (fixed, given) = (read_json(path), read_json(case("requests/openai.json")));
    assert_eq!(
        (&fixed["model"], &fixed["messages"][0]["content"][0]),
        (&given["model"], &given["messages"][0]["content"][3])
    );
    window.click("Trace");
    window.text("needs the model's weights");
    drop(window);
    assert!(!std::fs::read_to_string(folder.path().join("settings.json")).unwrap().contains(&server.address));
}

#[test]
fn the_windows_fix_is_that_of_the_command_line() {
    let (mut window, folder) = after_a_run();
    let images = ["wide.png", "tall.png"].map(|name| tiny(&format!("images/{name}")));
    let arguments =
        ["check", &images[0], &images[1], "--prompt", &request().prompt, "--max-tokens=8", "--fix=printed.json"];
    let printed = run_json(folder.path(), &[&arguments[..], &["--model", &tiny("smolvlm")]].concat());
    window.click("Fix it…");
    window.text(printed["fix"]["sentence"].as_str().unwrap());
    window.enter("Request file", folder.path().join("saved.json").to_str().unwrap());
    assert_eq!(read_json(folder.path().join("saved.json")), read_json(folder.path().join("printed.json")));
    window.enter("Request file", folder.path().join("printed.json").to_str().unwrap());
    window.control("Replace it");
}

#[test]
fn a_pasted_request_fetches_its_image_only_on_the_users_say() {
    let site = StandIn::start(|_| Response {
        status: 200,
        headers: String::new(),
        body: std::fs::read(image("tall.png")).unwrap(),
    });
    let content = json!([{"type": "image", "url": format!("{}/tall.png", site.address)}, {"type": "text", "text": "What is it?"}]);
    let request = json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": content}]).to_string();
    let folder = tempfile::tempdir().unwrap();
    let mut window = open(folder.path(), &[image("wide.png")]);
    window.paste(request.clone());
    window.click("Leave the request closed");
    assert!(site.received().is_empty());
    window.paste(request);
    window.click("Fetch");
    window.click("Run");
    let asked = window.shown().request;
    assert_eq!(
        (asked.pictures, asked.system, asked.prompt),
        (vec![picture("tall.png")], Some("Be brief.".into()), "What is it?".into())
    );
}

#[test]
fn an_image_that_is_added_to_a_follow_up_belongs_to_it() {
    let (mut window, _folder) = after_a_run();
    window.click("Follow up ▾");
    window.click("Follow up on Baseline");
    window.write("Prompt text", "And this one?");
    window.drop_files(&[case("tables/a.png").into()]);
    window.click("Run");
    assert_eq!((&*window.shown().request.prompt, window.shown().request.asked_images()), ("{3}And this one?", vec![2]));
    window.click("Remove image 1");
    window.click("Run");
    assert_eq!(window.shown().request.prompt, "{2}And this one?");
}

#[test]
fn a_files_pages_are_chosen_under_the_images() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = open(folder.path(), &[case("pictures/pages.pdf").into(), image("wide.png")]);
    window.enter("Pages of pages.pdf", "2, 1");
    window.enter("Pages of pages.pdf", "9");
    window.text("no page or frame 9");
    window.write("Prompt text", "What is it?");
    window.click("Run");
    let names = Vec::from_iter(window.shown().request.pictures.iter().map(|picture| picture.name.clone()));
    assert_eq!(names, ["pages.pdf, page 2", "pages.pdf, page 1", "wide.png"]);
}
