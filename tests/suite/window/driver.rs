//! The real app without a display, found and used by its accessible names. The benchmark shares this file.

use egui::accesskit::Role;
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};
use leakscope::internal::{App, CacheLimits, Comparison, DeviceChoice, Overrides, Startup};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub struct Window(pub Harness<'static, App>);

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|cause| cause.to_string())
    }
}

fn name_of(node: &Node) -> String {
    let node = node.accesskit_node();
    node.label().or_else(|| node.value()).unwrap_or_default()
}

impl Window {
    /// Starts with `settings`, unless `folder` has some already.
    pub fn open(folder: &Path, model: Option<&str>, paths: &[PathBuf], settings: serde_json::Value) -> Self {
        if !folder.join("settings.json").exists() {
            std::fs::write(folder.join("settings.json"), settings.to_string()).unwrap();
        }
        let startup = Startup {
            paths: paths.to_vec(),
            overrides: Overrides {
                model: model.map(String::from),
                device: Some(DeviceChoice::Cpu),
                ..Overrides::default()
            },
            config_folder: Some(folder.to_owned()),
            limits: CacheLimits { folder: None, ..CacheLimits::default() },
        };
        let builder = Harness::builder().with_size([1280.0, 900.0]).with_max_steps(100);
        // A random model writes any character. The example must need no font beyond the bundled ones.
        let builder = if model.is_some() { builder.allow_missing_glyphs() } else { builder };
        let mut window = Self(builder.build_eframe(|context| App::new(&context.egui_ctx, startup)));
        window.settle();
        window
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, mut holds: impl FnMut(&Self) -> bool) {
        let start = Instant::now();
        while !holds(self) {
            assert!(start.elapsed() < Duration::from_secs(300), "never {what}: {:?}", self.texts());
            std::thread::sleep(Duration::from_millis(2));
            self.0.step();
        }
    }

    /// Steps until no frame starts more work.
    #[track_caller]
    pub fn settle(&mut self) {
        let mut calm = 0;
        self.until("idle", |window| {
            calm = if window.0.state().is_idle() { calm + 1 } else { 0 };
            calm > 4
        });
    }

    pub fn texts(&self) -> Vec<String> {
        let nodes = self.0.root().children_recursive().filter(|node| node.accesskit_node().role() != Role::TextRun);
        nodes.map(|node| name_of(&node)).filter(|text| !text.is_empty()).collect()
    }

    pub fn count(&self, part: &str) -> usize {
        self.texts().iter().filter(|text| text.contains(part)).count()
    }

    /// The first text that holds `part`.
    #[track_caller]
    pub fn text(&self, part: &str) -> String {
        let texts = self.texts();
        texts.iter().find(|text| text.contains(part)).unwrap_or_else(|| panic!("no {part:?} in {texts:?}")).clone()
    }

    /// Of the text that is `part`, or else of the first that holds it.
    #[track_caller]
    pub fn place(&self, part: &str) -> egui::Rect {
        let find = |text: &str| self.0.root().children_recursive().find(|node| name_of(node) == text);
        find(part).or_else(|| find(&self.text(part))).unwrap().rect()
    }

    #[track_caller]
    pub fn is_faint(&self, text: &str) -> bool {
        let ink = self.0.output().shapes.iter().find_map(|clipped| match &clipped.shape {
            egui::Shape::Text(shape) if shape.galley.text() == text => Some(shape.fallback_color),
            _ => None,
        });
        ink.expect("the text on screen").a() < 128
    }

    #[track_caller]
    pub fn copied_command(&mut self) -> String {
        self.click("Export");
        self.control("Copy as command").click_accesskit();
        self.0.step();
        let copied = self.0.output().platform_output.commands.iter().find_map(|command| match command {
            egui::OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        });
        self.settle();
        copied.expect("a command on the clipboard")
    }

    /// The control of this name, or else the first whose name starts so.
    #[track_caller]
    pub fn control(&self, name: &str) -> Node<'_> {
        let controls: Vec<Node> =
            self.0.query_all_by(|node| ![Role::Label, Role::TextRun].contains(&node.role())).collect();
        let exact = controls.iter().find(|node| name_of(node) == name);
        let found = exact.or_else(|| controls.iter().find(|node| name_of(node).starts_with(name)));
        *found.unwrap_or_else(|| panic!("no control {name:?} in {:?}", self.texts()))
    }

    /// Does not wait for the work that it starts.
    #[track_caller]
    pub fn press(&mut self, name: &str) {
        self.control(name).click_accesskit();
        self.0.run_steps(2);
    }

    #[track_caller]
    pub fn click(&mut self, name: &str) {
        self.press(name);
        self.settle();
    }

    #[track_caller]
    pub fn set(&mut self, name: &str, value: f64) {
        self.control(name).set_value_accesskit(value);
        self.0.step();
    }

    /// Moves the pointer, with its button down, from the middle of one control to that of another.
    #[track_caller]
    pub fn drag(&mut self, from: &str, to: &str) {
        let [from, to] = [from, to].map(|name| self.control(name).rect().center());
        self.0.hover_at(from);
        self.0.drag_at(from);
        self.0.run_steps(2);
        self.0.hover_at(to);
        self.0.run_steps(2);
        self.0.drop_at(to);
        self.settle();
    }

    /// Replaces a field's text.
    #[track_caller]
    pub fn write(&mut self, name: &str, text: &str) {
        self.control(name).focus();
        self.0.run_steps(2);
        self.0.key_press_modifiers(egui::Modifiers::COMMAND, egui::Key::A);
        self.control(name).type_text(text);
        self.0.run_steps(2);
    }

    #[track_caller]
    pub fn enter(&mut self, name: &str, text: &str) {
        self.write(name, text);
        self.key(egui::Key::Enter);
    }

    pub fn key(&mut self, key: egui::Key) {
        self.0.key_press(key);
        self.settle();
    }

    /// Does not wait for the work that it starts.
    pub fn start_drop(&mut self, paths: &[PathBuf]) {
        self.0.input_mut().dropped_files =
            paths.iter().map(|path| std::sync::Arc::new(Dropped(path.clone())) as _).collect();
    }

    pub fn drop_files(&mut self, paths: &[PathBuf]) {
        self.start_drop(paths);
        self.settle();
    }

    #[track_caller]
    pub fn shown(&self) -> Comparison {
        self.0.state().shown().expect("a result on screen").clone()
    }

    pub fn jobs(&self) -> u64 {
        self.0.state().jobs_started()
    }
}
