//! One word on a colour, such as a verdict, alone or beside another chart.

use crate::figure::canvas::Canvas;
use crate::figure::colours::Shade;
use crate::figure::mark::Mark;
use crate::figure::panels::{Chart, Value};
use crate::figure::style::{Style, Tone};
use emath::{Align, vec2};

const GAP: f32 = 8.0;

pub struct Badge {
    pub word: &'static str,
    pub shade: Shade,
    /// For screen readers.
    pub name: String,
    pub hint: String,
}

impl Badge {
    pub const WIDTH: f32 = 68.0;
}

impl Chart for Badge {
    fn draw(&self, canvas: &mut Canvas) {
        let rect =
            canvas.take(Style::LARGE.line_height()).with_max_x(canvas.left + Self::WIDTH).shrink2(vec2(0.0, 1.0));
        let fill = canvas.palette.fill(self.shade);
        canvas.marks.push(Mark::Pill(rect, fill));
        canvas.text(rect.center(), Align::Center, self.word, Style::SMALL.bold().toned(Tone::On(fill)));
        canvas.explain(rect, &self.name, &self.hint);
    }

    fn values(&self) -> Vec<Value> {
        vec![Value::new("", "verdict", None, self.word)]
    }
}

/// A chart with a badge after its first line.
pub struct Badged<C> {
    pub body: C,
    pub badge: Option<Badge>,
}

impl<C: Chart> Chart for Badged<C> {
    fn draw(&self, canvas: &mut Canvas) {
        let Some(badge) = &self.badge else { return self.body.draw(canvas) };
        let room = canvas.width - Badge::WIDTH;
        let badge_end = canvas.column(room, Badge::WIDTH, |canvas| badge.draw(canvas));
        canvas.y = badge_end.max(canvas.column(0.0, room - GAP, |canvas| self.body.draw(canvas)));
    }

    fn values(&self) -> Vec<Value> {
        [self.body.values(), self.badge.iter().flat_map(Badge::values).collect()].concat()
    }
}

/// A chart on a tinted band, with a bar of full colour at its start.
pub struct Banner<C> {
    pub body: C,
    pub shade: Shade,
}

impl<C: Chart> Chart for Banner<C> {
    fn draw(&self, canvas: &mut Canvas) {
        let (first_mark, top) = (canvas.marks.len(), canvas.take(GAP));
        canvas.y = GAP + canvas.column(1.5 * GAP, canvas.width - 2.5 * GAP, |canvas| self.body.draw(canvas));
        let band = top.with_max_y(canvas.y);
        let pale = canvas.palette.fill(Shade { strength: 0.1 * self.shade.strength, ..self.shade });
        let bar = Mark::Fill(band.with_max_x(band.left() + 4.0), self.shade.colour);
        canvas.marks.splice(first_mark..first_mark, [Mark::Fill(band, pale), bar]);
    }

    fn values(&self) -> Vec<Value> {
        self.body.values()
    }
}
