//! A chain, step by step.

use super::question::settings_figure;
use crate::analysis::Chain;
use crate::figure::{Figure, Illustrated, Paragraph, Photo, Stack, Style};
use crate::picture::Picture;
use crate::system::counted;

pub fn chain_heading(chain: &Chain) -> Stack {
    Stack::of(Paragraph(chain.question.clone(), Style::LARGE))
        .and_all(chain.notes().into_iter().map(Paragraph::warning))
}

pub fn chain_step(chain: &Chain, index: usize, pictures: &[Picture]) -> Illustrated {
    let step = &chain.steps[index];
    let said = Stack::of(Paragraph::plain(&step.question))
        .and(Paragraph::bold(&step.answer))
        .and(Paragraph::note(step.remarks()));
    Illustrated {
        photos: step.images.iter().map(|&image| Photo::of(&pictures[image - 1], image - 1)).collect(),
        body: Stack::default().and_headed(format!("Step {}", index + 1), said),
    }
}

pub fn chain_result(chain: &Chain) -> Figure {
    let settings = format!("{}; {}", chain.settings.summary(), counted(chain.cost.passes, "pass"));
    let answer = Paragraph(format!("Final answer: {}", chain.answer), Style::HEADING);
    Figure::default().with("answer", answer).and(settings_figure(&chain.model, &settings))
}

pub fn chain_figure(chain: &Chain, pictures: &[Picture]) -> Figure {
    let steps = (0..chain.steps.len()).map(|index| chain_step(chain, index, pictures));
    Figure::default()
        .with("prompt", chain_heading(chain))
        .with("steps", Stack::default().and_all(steps))
        .and(chain_result(chain))
}
