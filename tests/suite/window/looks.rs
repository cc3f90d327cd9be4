//! What is really painted, in every view and both themes: its contrast, and that nothing overlaps in a narrow window.

use super::*;
use egui::epaint::ClippedShape;
use egui::{Color32, Rect, Shape};

const VIEWS: [&[&str]; 15] = [
    &["Compare"],
    &["Logits", "Pin", "More settings"],
    &["Trace"],
    &["Heads", "Head 1.2:"],
    &["Margin split"],
    &["Where it looked"],
    &["What it saw"],
    &["Scores"],
    &["Sweep"],
    &["Controls"],
    &["Test"],
    &["Teach the leak away"],
    &["Data"],
    &["Scan unlabelled photos"],
    &["Chain", "Training data"],
];

/// Opens each view of the example, and of a live run with its studies.
fn tour(size: egui::Vec2, is_dark: bool, check: impl Fn(&[ClippedShape], &str)) {
    for (mut window, _folder) in [example(), after_a_run()] {
        window.0.set_size(size);
        window.0.run_steps(3);
        for name in ["Settings", if is_dark { "Dark" } else { "Light" }, "Close"] {
            window.click(name);
        }
        let is_live = window.count("Recorded example") == 0;
        for clicks in VIEWS {
            let studies = [("Sweep", "Run the sweep"), ("Controls", "Run the controls")];
            let study = studies.iter().filter(|(view, _)| is_live && clicks == [*view]).map(|(_, action)| action);
            clicks.iter().chain(study).for_each(|name| window.click(name));
            window.0.run_steps(10);
            check(&window.0.output().shapes, clicks[0]);
        }
    }
}

/// WCAG 2's contrast ratio.
fn contrast(colours: [Color32; 2]) -> f32 {
    let [one, other] = colours.map(|colour| {
        let linear = egui::Rgba::from(colour);
        0.2126 * linear.r() + 0.7152 * linear.g() + 0.0722 * linear.b() + 0.05
    });
    one.max(other) / one.min(other)
}

/// The colour at `point` once `shape` is painted over `behind`. `None` is a photo.
fn over(behind: Option<Color32>, shape: &Shape, point: egui::Pos2) -> Option<Color32> {
    let blend = |fill: Color32| if fill.is_opaque() { Some(fill) } else { Some(behind?.blend(fill)) };
    match shape {
        Shape::Vec(shapes) => shapes.iter().fold(behind, |behind, shape| over(behind, shape, point)),
        Shape::Rect(own) if own.rect.contains(point) => blend(own.fill),
        Shape::Circle(own) if own.center.distance(point) < own.radius => blend(own.fill),
        Shape::Mesh(own) if own.calc_bounds().contains(point) => None,
        _ => behind,
    }
}

#[test]
fn all_text_meets_wcag_aa_in_both_themes() {
    for is_dark in [false, true] {
        tour(egui::vec2(1100.0, 1400.0), is_dark, |shapes, view| {
            let mut checked = 0;
            for (index, clipped) in shapes.iter().enumerate() {
                let Shape::Text(text) = &clipped.shape else { continue };
                let point = text.visual_bounding_rect().center();
                let beneath = shapes[..index].iter().filter(|own| own.clip_rect.contains(point));
                let paper = beneath.fold(None, |behind, own| over(behind, &own.shape, point));
                let inks = text.galley.job.sections.iter().map(|section| match section.format.color {
                    Color32::PLACEHOLDER => text.fallback_color,
                    own => text.override_text_color.unwrap_or(own),
                });
                // WCAG exempts what is disabled, which is drawn translucent.
                let is_active = text.fallback_color.is_opaque() && clipped.clip_rect.contains(point);
                for (ink, paper) in inks.filter(|_| is_active).zip(paper.into_iter().cycle()) {
                    let ratio = contrast([paper.blend(ink), paper]);
                    assert!(ratio >= 4.5, "{view}: {:?} is {ink:?} on {paper:?}, {ratio}", text.galley.text());
                    checked += 1;
                }
            }
            assert!(checked > 30, "{view}: {checked}");
        });
    }
}

#[test]
fn no_text_overlaps_or_leaves_a_window_of_800_points() {
    tour(egui::vec2(800.0, 1200.0), false, |shapes, view| {
        let mut lines: Vec<(String, Rect)> = Vec::new();
        for ClippedShape { clip_rect, shape, .. } in shapes {
            let Shape::Text(text) = shape else { continue };
            for row in text.galley.rows.iter().filter(|row| !row.text().trim().is_empty()) {
                let rect = row.visuals.mesh_bounds.translate(text.pos.to_vec2() + row.pos.to_vec2());
                let seen = rect.intersect(*clip_rect).shrink(1.5);
                if seen.is_positive() {
                    assert!(seen.right() <= 795.0, "{view}: {:?} at {rect:?}", row.text());
                    let covered = lines.iter().find(|(_, other)| other.intersects(seen));
                    assert!(covered.is_none(), "{view}: {:?} at {seen:?} on {covered:?}", row.text());
                    lines.push((row.text(), seen));
                }
            }
        }
        assert!(lines.len() > 30, "{view}");
    });
}
