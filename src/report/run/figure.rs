//! The figure for a paper: both answers, and every pass's distribution at one step.

use super::markup::{data_url, escape};
use crate::analysis::{Column, Comparison, StepTable};
use crate::error::{Context, Result};
use crate::method::PassName;
use crate::overwrite::FileKind;
use crate::picture::{MAX_PICTURES, shrink_to_fit};
use crate::report::colours::pass_colour;
use crate::store::Run;
use image::ImageDecoder;
use resvg::{tiny_skia, usvg};

const MARGIN: usize = 16;
const LABEL_WIDTH: usize = 120;
const COLUMN_WIDTH: usize = 150;
const BAR_WIDTH: f32 = 104.0;
const LINE: usize = 19;
const ROWS: usize = 8;
/// A generous mean width of a letter, for wrapping without a font.
const LETTER_WIDTH: f32 = 7.0;
const PNG_SCALE: f32 = 3.0;

const FONTS: &str = "Helvetica, Arial, 'Liberation Sans', sans-serif";

pub const SVG_KIND: FileKind = FileKind { name: "a figure", recognises: is_svg_figure };
pub const PNG_KIND: FileKind = FileKind { name: "a figure", recognises: is_png_figure };

fn is_svg_figure(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start);
    let root = text.lines().next().unwrap_or_default();
    root.starts_with("<svg ") && root.ends_with(&format!("font-family=\"{FONTS}\" font-size=\"13\" fill=\"#111\">"))
}

/// A figure carries no mark. It is told by its width and its alpha channel, and by having none of the metadata that
/// cameras and screenshots put between the header and the pixels.
fn is_png_figure(start: &[u8]) -> bool {
    const SECOND_CHUNK_NAME: std::ops::Range<usize> = 37..41;
    let Ok(png) = image::codecs::png::PngDecoder::new(std::io::Cursor::new(start)) else { return false };
    let (width, height) = png.dimensions();
    let mut widths = (1..=2 * MAX_PICTURES).map(|columns| width_for(columns) as u32 * PNG_SCALE as u32);
    png.color_type().has_alpha()
        && start.get(SECOND_CHUNK_NAME) == Some(b"IDAT")
        && height.is_multiple_of(PNG_SCALE as u32)
        && widths.any(|figure| figure == width)
}

fn width_for(columns: usize) -> usize {
    2 * MARGIN + LABEL_WIDTH + COLUMN_WIDTH * columns
}

struct Canvas {
    body: String,
    width: usize,
    /// The next free line.
    y: usize,
}

impl Canvas {
    fn text(&mut self, x: usize, y: usize, style: &str, text: &str) {
        self.body += &format!("<text x=\"{x}\" y=\"{y}\" {style}>{}</text>\n", escape(text));
    }

    fn paragraph(&mut self, heading: &str, text: &str, style: &str) {
        self.text(MARGIN, self.y + LINE, "font-weight=\"bold\"", heading);
        if heading.chars().count() as f32 * LETTER_WIDTH > LABEL_WIDTH as f32 {
            self.y += LINE;
        }
        let room = ((self.width - LABEL_WIDTH - 2 * MARGIN) as f32 / LETTER_WIDTH) as usize;
        let one_line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        for line in textwrap::wrap(&one_line, room) {
            self.y += LINE;
            self.text(MARGIN + LABEL_WIDTH, self.y, style, &line);
        }
    }

    fn column(&mut self, comparison: &Comparison, x: usize, column: &Column, note: &str) -> Result<()> {
        let mut y = self.y + LINE;
        let label = escape(&column.label());
        let name = match label.split_once('_') {
            Some((base, index)) => {
                // A place of its own keeps the subscript out of a ligature.
                format!(
                    "<tspan font-style=\"italic\">{base}</tspan><tspan x=\"{}\" dy=\"3\" font-size=\"10\">{index}</tspan>",
                    x + 6
                )
            }
            None => label.clone(),
        };
        self.body += &format!("<text x=\"{x}\" y=\"{y}\" font-weight=\"bold\">{name}</text>\n");
        let pictures = &comparison.request.pictures;
        let edge = ((COLUMN_WIDTH - 14) / pictures.len()).clamp(2, 56);
        match &column.pass {
            None => self.text(x, y + 30, "font-size=\"11\" fill=\"#555\"", note),
            Some(pass) => {
                for (position, view) in pass.views.iter().enumerate() {
                    let mut pixels = shrink_to_fit(&pictures[view.image].thumbnail, 2 * edge as u32);
                    comparison.settings().masking(view.cover, position).inspect(|masking| masking.preview(&mut pixels));
                    let left = x + position * edge;
                    let top = y + 8;
                    let side = edge - 1;
                    let url = data_url(&pixels)?;
                    self.body += &format!(
                        "<image x=\"{left}\" y=\"{top}\" width=\"{side}\" height=\"{side}\" href=\"{url}\"/>\n"
                    );
                }
            }
        }
        y += HEADER_HEIGHT - LINE;
        let [red, green, blue] = pass_colour(column.name());
        for (row, &probability) in column.probabilities.iter().chain([&column.remaining]).enumerate() {
            let length = probability * BAR_WIDTH;
            let opacity = if row < column.probabilities.len() { 1.0 } else { 0.4 };
            self.body += &format!(
                "<rect x=\"{x}\" y=\"{y}\" width=\"{BAR_WIDTH}\" height=\"14\" fill=\"#f2f2f2\"/>\
                 <rect x=\"{x}\" y=\"{y}\" width=\"{length:.2}\" height=\"14\" fill=\"rgb({red},{green},{blue})\" opacity=\"{opacity}\"/>\n"
            );
            self.text(x + BAR_WIDTH as usize + 4, y + 11, "font-size=\"11\"", &format!("{probability:.2}"));
            y += LINE;
        }
        Ok(())
    }
}

const HEADER_HEIGHT: usize = 90;

pub fn svg(run: &Run, step: usize, scale_matched: bool) -> Result<String> {
    let comparison = &run.comparison;
    let settings = run.comparison.settings();
    let table = StepTable::new(comparison, step, settings.alpha, scale_matched, ROWS);
    let mut canvas = Canvas { body: String::new(), width: width_for(table.columns.len()), y: 4 };
    for (heading, text) in comparison.request.context() {
        canvas.paragraph(heading, text, "");
    }
    canvas.paragraph("Prompt", &comparison.request.prompt, "");
    for (name, text) in run.answers() {
        canvas.paragraph(&name, &text, "");
    }
    if let Some(finding) = run.finding() {
        canvas.paragraph("Finding", &finding.sentence, "");
    }
    canvas.y += 10;
    let prefix = comparison.vocabulary.decode(&comparison.tokens()[..step]);
    let place = if step == 0 {
        "Probability of the first token".to_owned()
    } else {
        format!("Probability of the token after “{}”", prefix.trim())
    };
    canvas.paragraph(&format!("Step {}", step + 1), &place, "");
    canvas.y += 6;
    let note = if scale_matched { "scale-matched" } else { "the sum, as sampled" };
    for (index, column) in table.columns.iter().enumerate() {
        canvas.column(comparison, MARGIN + LABEL_WIDTH + index * COLUMN_WIDTH, column, note)?;
    }
    canvas.y += HEADER_HEIGHT;
    let label = |&token: &u32| {
        let (mark, weight) = if token == comparison.steps[step].token { ("» ", "bold") } else { ("", "normal") };
        (format!("{mark}{}", comparison.vocabulary.label(token)), weight)
    };
    for (label, weight) in table.tokens.iter().map(label).chain([("all others".into(), "normal")]) {
        let label: String =
            if label.chars().count() > 18 { label.chars().take(17).chain(['…']).collect() } else { label };
        canvas.text(
            MARGIN + LABEL_WIDTH - 8,
            canvas.y + 12,
            &format!("text-anchor=\"end\" font-weight=\"{weight}\""),
            &label,
        );
        canvas.y += LINE;
    }
    if let Some(([first, second], probe)) = &run.probe {
        let score = probe.leakage(settings.alpha, None);
        let shares = probe.conditions(settings.alpha).map(|(name, tally)| {
            let [target, distractor, merged] = tally.shares().values();
            format!("{name} {target:.0}/{distractor:.0}/{merged:.0}")
        });
        let c = score.c();
        let c_focus = score.c_focus();
        let questions = score.alone.questions();
        let symbol = settings.symbol("C");
        let first = first + 1;
        let second = second + 1;
        let [doubt, method_doubt] = [probe.doubt(), probe.method_doubt(settings.alpha)]
            .map(|doubt| doubt.map_or(String::new(), |doubt| format!(" ({doubt})")));
        let text = format!(
            "Images {first} and {second}: C {c:+.1}{doubt}, {symbol} {c_focus:+.1}{method_doubt} points ({questions} questions a condition). \
             Target/distractor/merged in %: {}.",
            shares.join(", ")
        );
        canvas.paragraph("Leakage", &text, "");
        for line in
            [probe.pooled_summary(settings.alpha), run.leaks.summary(settings, settings.alpha)].into_iter().flatten()
        {
            canvas.paragraph("", &(line + "."), "");
        }
    }
    let approximate = if table.columns.iter().any(|column| column.approximate) {
        " f_final's probabilities are approximate."
    } else {
        ""
    };
    let focused = match comparison.recipe.row_of(&PassName::Focused(0)) {
        Some(_) => "f_1 sees image 1 clean and the others masked; ",
        None => "",
    };
    let own_passes =
        comparison.recipe.terms.iter().map(|term| &term.pass).filter(|pass| matches!(pass.name, PassName::Other(_)));
    let own_passes: String = own_passes.map(|pass| format!("{}: {}; ", pass.name, pass.gloss())).collect();
    let caption = format!(
        "{}; {}. {focused}{own_passes}» is the chosen token.{approximate}",
        comparison.model.label(),
        settings.summary()
    );
    canvas.y += 4;
    canvas.paragraph("", &caption, "font-size=\"11\" fill=\"#555\"");
    let width = canvas.width;
    let height = canvas.y + MARGIN;
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"{FONTS}\" font-size=\"13\" fill=\"#111\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}</svg>\n",
        canvas.body
    ))
}

pub fn rasterise(svg: &str) -> Result<Vec<u8>> {
    let mut fonts = usvg::fontdb::Database::new();
    // The bundled font serves where the machine has none of those named.
    fonts.load_font_data(epaint_default_fonts::UBUNTU_LIGHT.to_vec());
    fonts.load_system_fonts();
    // Last, since the system's configuration may name a default that is not installed.
    fonts.set_sans_serif_family("Ubuntu");
    let font = usvg::FontdbResolver::new(|| fonts);
    let resolvers = usvg::Resolvers { font: &font, ..Default::default() };
    let tree = usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers).context(|| "cannot draw the figure")?;
    let width = (tree.size().width() * PNG_SCALE) as u32;
    let height = (tree.size().height() * PNG_SCALE) as u32;
    let mut pixmap = tiny_skia::Pixmap::new(width, height)
        .ok_or("it is too large; export SVG")
        .context(|| "cannot draw the figure")?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE), &mut pixmap.as_mut());
    pixmap.encode_png().context(|| "cannot encode the figure")
}
