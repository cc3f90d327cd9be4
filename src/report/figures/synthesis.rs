//! Training data: its image graph and its records.

use crate::batch::synth::{Record, Synthesis};
use crate::figure::{Canvas, Chart, Mark, Paragraph, Photo, Stack, Stroke, Style, Tone, Value};
use emath::{Rect, Vec2, vec2};
use std::collections::BTreeSet;
use std::sync::Arc;

/// With more images, the graph shows those of the listed records.
const MAX_NODES: usize = 32;
const GRAPH_EDGE: f32 = 340.0;
const PHOTO_EDGE: f32 = 64.0;

pub fn synthesis_heading(synthesis: &Synthesis) -> Stack {
    let plan = &synthesis.plan;
    let origin = format!(
        "Written by {} with seed {}. Some records will be wrong.",
        plan.model.label(),
        plan.settings.options.seed
    );
    Stack::of(Paragraph::plain(synthesis.summary())).and(Paragraph::note(origin)).and_all(
        synthesis.bad_images().into_iter().take(5).map(|cause| Paragraph::warning(format!("Skipped: {cause}"))),
    )
}

struct Photos(Vec<Photo>);

impl Chart for Photos {
    fn draw(&self, canvas: &mut Canvas) {
        let edge = PHOTO_EDGE.min(canvas.width / self.0.len() as f32 - 4.0);
        let corner = canvas.take(edge).min;
        for (place, photo) in self.0.iter().enumerate() {
            canvas
                .photo(Rect::from_min_size(corner + vec2((edge + 4.0) * place as f32, 0.0), Vec2::splat(edge)), photo);
        }
    }

    fn values(&self) -> Vec<Value> {
        self.0.iter().map(|photo| Value::new("", "image", None, &photo.name())).collect()
    }
}

pub fn record_chart(synthesis: &Synthesis, record: &Record) -> Stack {
    let is_rejected = synthesis.rejected.contains(&record.id);
    let fate = record.dropped.map(|reason| format!("Dropped as {reason}")).or(is_rejected.then(|| "Rejected".into()));
    let said =
        |text: &str, style: Style| Paragraph(text.into(), if fate.is_some() { style.toned(Tone::Weak) } else { style });
    let steps = record
        .steps
        .iter()
        .map(|step| Paragraph::note(format!("Image {}: {} {}", step.image_list(), step.question, step.answer)));
    Stack::of(Photos(
        record.images.iter().map(|&image| Photo::at(synthesis.plan.photos.paths[image].clone())).collect(),
    ))
    .and_all(fate.clone().map(Paragraph::warning))
    .and(said(&record.question, Style::BOLD))
    .and_all(steps)
    .and(said(&record.answer, Style::BODY))
}

pub struct Graph {
    synthesis: Arc<Synthesis>,
    nodes: BTreeSet<usize>,
    /// The images of one record, which stand out.
    path: Vec<usize>,
}

impl Graph {
    pub fn new(synthesis: Arc<Synthesis>, listed: &[&Record], path: Vec<usize>) -> Self {
        let nodes = match synthesis.plan.photos.paths.len() {
            images @ ..=MAX_NODES => (0..images).collect(),
            _ => listed.iter().flat_map(|record| record.images.clone()).collect(),
        };
        Self { synthesis, nodes, path }
    }

    fn edges(&self) -> impl Iterator<Item = [usize; 2]> {
        let connected = self.synthesis.connections.iter().filter(|connection| connection.connected);
        connected.map(|connection| connection.pair).filter(|pair| pair.iter().all(|image| self.nodes.contains(image)))
    }

    fn name(&self, image: usize) -> String {
        self.synthesis.plan.photos.paths.get(image).map_or(String::new(), |path| Photo::at(path.clone()).name())
    }

    fn hint(&self, image: usize) -> String {
        let relations = self.synthesis.relations.iter().filter(|related| related.pair.contains(&image));
        let relations = relations
            .map(|related| format!("{}: {}", related.pair.map(|image| self.name(image)).join(" and "), related.text()));
        let profile = self.synthesis.profiles.get(image).map(|profile| profile.text());
        [self.name(image)].into_iter().chain(profile).chain(relations).collect::<Vec<_>>().join("\n")
    }
}

impl Chart for Graph {
    fn draw(&self, canvas: &mut Canvas) {
        let edge = GRAPH_EDGE.min(canvas.width);
        let centre = canvas.take(edge).min + Vec2::splat(edge / 2.0);
        let side = (2.4 * edge / self.nodes.len().max(1) as f32).min(PHOTO_EDGE);
        let place = |image: usize| {
            let turn = self.nodes.range(..image).count() as f32 / self.nodes.len() as f32;
            centre + Vec2::angled(std::f32::consts::TAU * (turn - 0.25)) * (edge - side) / 2.0
        };
        let on_path = Stroke::new(3.0, canvas.palette.strong);
        for pair in self.edges() {
            let is_on_path = self.path.windows(2).any(|step| pair.iter().all(|image| step.contains(image)));
            canvas.marks.push(Mark::Line(
                pair.map(place),
                if is_on_path { on_path } else { Stroke::new(1.0, canvas.palette.weak) },
            ));
        }
        for &image in &self.nodes {
            let rect = Rect::from_center_size(place(image), Vec2::splat(side));
            if self.synthesis.profiles.get(image).is_none_or(|profile| profile.error.is_none()) {
                canvas.photo(rect, &Photo::at(self.synthesis.plan.photos.paths[image].clone()));
            }
            canvas.marks.extend(self.path.contains(&image).then_some(Mark::Frame(rect, on_path)));
            canvas.explain(rect, format!("{} in the graph", self.name(image)), self.hint(image));
        }
        let among = if self.nodes.len() == self.synthesis.plan.photos.paths.len() {
            ""
        } else {
            ", among those of the listed records"
        };
        Paragraph::note(format!("Lines join connected images{among}.")).draw(canvas);
    }

    fn values(&self) -> Vec<Value> {
        self.edges()
            .map(|[first, second]| Value::new(&self.name(first), &self.name(second), None, "connected"))
            .collect()
    }
}
