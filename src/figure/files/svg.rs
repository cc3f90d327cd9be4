//! Marks as SVG. Users' text stays text.

use super::fonts::{FALLBACK_FONTS, FAMILIES, Fonts, font_faces};
use super::page::{PAGE_MARGIN, POINTS_PER_INCH, Width};
use crate::error::Result;
use crate::figure::canvas::Canvas;
use crate::figure::colours::{Palette, Rgb};
use crate::figure::mark::{Mark, Marker, Series, Stroke};
use crate::figure::panels::Figure;
use crate::figure::photo::{Photo, Source};
use crate::figure::style::{SUBSCRIPT_SCALE, Style};
use crate::picture::{Picture, encode_png, shrink_to_fit};
use base64::prelude::{BASE64_STANDARD, Engine};
use emath::{Align, Pos2, Rect, pos2, remap, vec2};
use image::RgbImage;

const OPENING: &str = "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"leakscope\"";
/// Chrome takes no `xml:space` from the root.
const KEEP_SPACES: &str = ".leakscope text{white-space:pre}";
const PHOTO_PIXELS_PER_INCH: f32 = 400.0;

pub fn data_url(image: &RgbImage) -> Result<String> {
    Ok(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(encode_png(image)?)))
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter {
            '&' | '<' | '>' | '"' | '\'' => escaped += &format!("&#{};", u32::from(letter)),
            // XML cannot hold these at all.
            '\0'..='\u{8}' | '\u{B}' | '\u{C}' | '\u{E}'..='\u{1F}' | '\u{FFFE}' | '\u{FFFF}' => {
                escaped.push(char::REPLACEMENT_CHARACTER)
            }
            _ => escaped.push(letter),
        }
    }
    escaped
}

fn hex([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn place(rect: Rect) -> String {
    format!(
        "x=\"{:.2}\" y=\"{:.2}\" width=\"{:.2}\" height=\"{:.2}\"",
        rect.left(),
        rect.top(),
        rect.width(),
        rect.height()
    )
}

fn stroked(Stroke { width, colour, is_dashed }: Stroke) -> String {
    let dashes = if is_dashed { " stroke-dasharray=\"4 3\"" } else { "" };
    format!("fill=\"none\" stroke=\"{}\" stroke-width=\"{width}\"{dashes}", hex(colour))
}

fn coordinates(points: impl IntoIterator<Item = Pos2>) -> String {
    points.into_iter().map(|point| format!("{:.2},{:.2}", point.x, point.y)).collect::<Vec<_>>().join(" ")
}

fn fill(rect: Rect, colour: Rgb) -> String {
    format!("<rect {} fill=\"{}\"/>\n", place(rect), hex(colour))
}

fn line(points: impl IntoIterator<Item = Pos2>, stroke: Stroke) -> String {
    format!("<polyline points=\"{}\" {}/>\n", coordinates(points), stroked(stroke))
}

fn marker(at: Pos2, marker: Marker, colour: Rgb) -> String {
    let radius = marker.radius();
    let corners = [vec2(0.0, -radius), vec2(radius, 0.0), vec2(0.0, radius), vec2(-radius, 0.0)];
    let shape = match marker {
        Marker::Circle => format!("circle cx=\"{:.2}\" cy=\"{:.2}\" r=\"{radius}\"", at.x, at.y),
        Marker::Diamond => format!("polygon points=\"{}\"", coordinates(corners.map(|corner| at + corner))),
    };
    format!("<{shape} fill=\"{}\"/>\n", hex(colour))
}

/// Each script names its font, since resvg's own search gives up on a line that mixes several.
fn in_fonts(text: &str, fonts: &Fonts) -> String {
    let run = |(run, fallback): (String, Option<usize>)| match fallback {
        Some(index) => {
            format!("<tspan font-family=\"'{}', sans-serif\">{}</tspan>", FALLBACK_FONTS[index].0, escape(&run))
        }
        None => escape(&run),
    };
    fonts.runs(text).into_iter().map(run).collect()
}

fn text(at: Pos2, align: Align, text: &str, style: Style, fonts: &Fonts) -> String {
    let anchor = match align {
        Align::Min => "",
        Align::Center => " text-anchor=\"middle\"",
        Align::Max => " text-anchor=\"end\"",
    };
    let weight = if style.is_bold { " font-weight=\"bold\"" } else { "" };
    let run = |(run, is_subscript): (&str, bool)| match is_subscript {
        true => {
            let size = SUBSCRIPT_SCALE * style.size;
            format!(
                "<tspan baseline-shift=\"{:.1}\" font-size=\"{size:.1}\">{}</tspan>",
                -0.2 * style.size,
                in_fonts(run, fonts)
            )
        }
        false => in_fonts(run, fonts),
    };
    format!(
        "<text x=\"{:.2}\" y=\"{:.2}\" font-size=\"{}\" fill=\"{}\"{anchor}{weight}>{}</text>\n",
        at.x,
        at.y + 0.35 * style.size,
        style.size,
        hex(Palette::LIGHT.ink(style.tone)),
        style.runs(text).into_iter().map(run).collect::<String>()
    )
}

fn photo(rect: Rect, photo: &Photo) -> Result<String> {
    let picture = match &photo.source {
        Source::Picture(picture) => picture.clone(),
        Source::File(path) => Picture::reopen(path)?,
    };
    let edge = (rect.size().max_elem() / POINTS_PER_INCH * PHOTO_PIXELS_PER_INCH).ceil() as u32;
    let is_small = 2 * edge <= picture.thumbnail.width().max(picture.thumbnail.height());
    let pixels = shrink_to_fit(if is_small { &picture.thumbnail } else { &picture.pixels }, edge);
    Ok(format!("<image {} xlink:href=\"{}\"/>\n", place(rect), data_url(&photo.develop(pixels))?))
}

fn series(area: Rect, bounds: Rect, series: &Series) -> String {
    let placed = |point: &Pos2| {
        pos2(
            remap(point.x, bounds.x_range(), area.x_range()),
            remap(point.y, bounds.y_range(), area.bottom()..=area.top()),
        )
    };
    match series {
        Series::Bars { ends, thickness } => {
            let bar = |&(end, colour): &(Pos2, Rgb)| {
                let corners = [pos2(0.0, end.y - thickness / 2.0), pos2(end.x, end.y + thickness / 2.0)];
                fill(Rect::from_two_pos(placed(&corners[0]), placed(&corners[1])), colour)
            };
            ends.iter().map(bar).collect()
        }
        Series::Line(points, stroke) => line(points.iter().map(placed), *stroke),
        Series::Points(points, shape, colour) => {
            points.iter().map(|point| marker(placed(point), *shape, *colour)).collect()
        }
    }
}

fn element(mark: &Mark, fonts: &Fonts) -> Result<String> {
    Ok(match mark {
        Mark::Fill(rect, colour) => fill(*rect, *colour),
        Mark::Frame(rect, stroke) => {
            format!("<rect {} {}/>\n", place(rect.shrink(stroke.width / 2.0)), stroked(*stroke))
        }
        Mark::Line(ends, stroke) => line(*ends, *stroke),
        Mark::Marker(at, shape, colour) => marker(*at, *shape, *colour),
        Mark::Text { at, align, text: words, style } => text(*at, *align, words, *style, fonts),
        Mark::Photo(rect, own) => photo(*rect, own)?,
        &Mark::Pill(rect, colour) => {
            format!("<rect {} rx=\"{:.2}\" fill=\"{}\"/>\n", place(rect), rect.height() / 2.0, hex(colour))
        }
        Mark::Axes(..) => String::new(),
        Mark::Plot { area, bounds, series: all } => all.iter().map(|each| series(*area, *bounds, each)).collect(),
    })
}

impl Figure {
    pub fn svg(&self, width: Width) -> Result<String> {
        let fonts = Fonts::new()?;
        let measure = |text: &str, size, is_bold| fonts.width(text, size, is_bold);
        let mut canvas = Canvas::new(pos2(PAGE_MARGIN, PAGE_MARGIN), width.inner_points(), Palette::LIGHT, &measure);
        self.draw(&mut canvas);
        let size = vec2(width.inches() * POINTS_PER_INCH, (canvas.y + PAGE_MARGIN).ceil());
        let body = canvas.marks.iter().map(|mark| element(mark, &fonts)).collect::<Result<String>>()?;
        Ok(format!(
            "{OPENING} xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"{}in\" height=\"{:.4}in\" viewBox=\"0 0 {} {}\" \
             font-family=\"{FAMILIES}\" xml:space=\"preserve\">\n{}{body}<style>{KEEP_SPACES}{}</style>\n</svg>\n",
            width.inches(),
            size.y / POINTS_PER_INCH,
            size.x,
            size.y,
            fill(Rect::from_min_size(Pos2::ZERO, size), Palette::LIGHT.paper),
            font_faces()
        ))
    }
}
