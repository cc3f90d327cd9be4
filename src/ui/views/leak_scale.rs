//! The leak share L of the baseline and the method, on a scale that explains its ends.

use super::widgets::{colour, name_width, named};
use crate::method::{LEAST_EVIDENCE_NATS, Leak, PassName, share_text};
use crate::report::pass_colour;
use egui::{Align2, FontId, Rangef, Role, Sense, Ui, pos2, vec2};

pub const L_HELP: &str = "L is the share of an answer's dependence on the images that falls on the one that was not asked about, \
    in percent. It compares the two captions as replies to “Describe the first image” and “… the second”, with the images in \
    every arrangement. It measures dependence, not whether answers are right.";

const SHOWN: Rangef = Rangef { min: -25.0, max: 75.0 };

/// A lane has a name and its L, or says what stands in for it.
pub fn show(ui: &mut Ui, width: f32, lanes: &[(String, Result<Leak, &str>)]) {
    let font = FontId::proportional(12.5);
    let (strong, weak) = (ui.visuals().text_color(), ui.visuals().weak_text_color());
    let left = ui.cursor().left();
    let start = left + name_width(ui, lanes.iter().map(|(name, _)| name));
    let across = |share: f32| egui::remap_clamp(share, SHOWN, Rangef::new(start + 6.0, left + width - 6.0));
    ui.spacing_mut().item_spacing.y = 0.0;
    for (lane, (name, leak)) in lanes.iter().enumerate() {
        let (rect, response) = ui.allocate_exact_size(vec2(width, 19.0), Sense::hover());
        let painter = ui.painter();
        let y = rect.center().y;
        painter.text(rect.left_center(), Align2::LEFT_CENTER, name, font.clone(), strong);
        let lack = format!("no L: the captions tell the images apart by under {LEAST_EVIDENCE_NATS} nats");
        match leak.map(|leak| leak.share()) {
            Ok(Some(share)) => {
                painter.hline(across(SHOWN.min)..=across(SHOWN.max), y, (1.0, weak.gamma_multiply(0.5)));
                painter.hline(across(0.0)..=across(50.0), y, (2.0, weak));
                for end in [0.0, 50.0] {
                    painter.vline(across(end), rect.y_range(), (1.5, weak));
                }
                let ink = colour(pass_colour((lane == 0).then_some(&PassName::Baseline)));
                let at = pos2(across(share as f32), y);
                match share as f32 {
                    share if SHOWN.contains(share) => _ = painter.circle(at, 6.0, ink, (1.0, strong)),
                    share => {
                        _ = painter.text(
                            at,
                            Align2::CENTER_CENTER,
                            if share < 0.0 { "◀" } else { "▶" },
                            font.clone(),
                            ink,
                        )
                    }
                }
            }
            Ok(None) => _ = painter.text(pos2(across(SHOWN.min), y), Align2::LEFT_CENTER, &lack, font.clone(), weak),
            Err(why) => _ = painter.text(pos2(across(SHOWN.min), y), Align2::LEFT_CENTER, why, font.clone(), weak),
        }
        let exact = match leak {
            Ok(leak) => {
                let [first, second] = leak.by_question().map(share_text);
                let [one, two] = leak.evidence();
                format!(
                    "{name}'s leak share: {}. Asked about the first {first}, and the second {second}; evidence {one:.1} and {two:.1} nats.",
                    leak.text()
                )
            }
            Err(why) => format!("{name}'s leak share: {why}"),
        };
        named(response, Role::Label, &exact).on_hover_text(&exact);
    }
    let (rect, response) = ui.allocate_exact_size(vec2(width, 17.0), Sense::hover());
    let ends = [(SHOWN.min, "overcorrects"), (0.0, "0: no leak"), (50.0, "50: ignores which image is asked for")];
    for (share, text) in ends {
        ui.painter().text(
            pos2(across(share), rect.center().y),
            Align2::CENTER_CENTER,
            text,
            FontId::proportional(11.5),
            weak,
        );
    }
    named(response, Role::Label, "0 is no leak, 50 ignores which image is asked for, and below 0 overcorrects");
}
