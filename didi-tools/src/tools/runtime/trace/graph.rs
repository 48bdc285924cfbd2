//! Draws a trace's values against their frames.

use super::chart::{Chart, ChartBody, ChartState, Curve};
use crate::{
    requests::runtime::DetailedTrace,
    tools::asset::picture::{Canvas, Color, DIM, INK, LINE_HEIGHT, PAGE, PALETTE, text_width},
};

const WIDTH: u32 = 1000;
/// The edges of the area in which frames are drawn. Values are labelled to its left.
const LEFT: u32 = 110;
const RIGHT: u32 = WIDTH - 40;
const TITLE_HEIGHT: u32 = LINE_HEIGHT + 8;
const CURVE_HEIGHT: u32 = 84;
const STRIP_HEIGHT: u32 = LINE_HEIGHT + 4;
const AXIS_HEIGHT: u32 = LINE_HEIGHT + 12;
const TICKS: u64 = 10;
const PANEL: Color = [38, 38, 44];
const GRID: Color = [66, 66, 76];

/// As many pages as the rows need.
pub(super) fn pages(detailed: &DetailedTrace) -> Vec<Canvas> {
    let axis = Axis { first: detailed.first_frame, last: detailed.last_frame };
    let charts = Chart::all(detailed);
    let mut pages = Vec::new();
    let mut rest = charts.as_slice();
    while !rest.is_empty() {
        let mut height = AXIS_HEIGHT;
        let fits = |chart: &&Chart| {
            height += row_height(chart);
            height <= PAGE[1]
        };
        let (of_page, later) = rest.split_at(rest.iter().take_while(fits).count());
        pages.push(page(of_page, axis));
        rest = later;
    }
    pages
}

#[derive(Clone, Copy)]
struct Axis {
    first: u64,
    last: u64,
}

impl Axis {
    fn x(self, frame: u64) -> u32 {
        let progress = frame.saturating_sub(self.first) as f64 / self.last.saturating_sub(self.first).max(1) as f64;
        LEFT + (progress.min(1.0) * f64::from(RIGHT - LEFT)).round() as u32
    }

    fn ticks(self) -> impl Iterator<Item = u64> {
        Chart::ticks(self.first, self.last, TICKS)
    }
}

fn row_height(chart: &Chart) -> u32 {
    TITLE_HEIGHT + if matches!(chart.body, ChartBody::Curve(_)) { CURVE_HEIGHT } else { STRIP_HEIGHT }
}

fn page(charts: &[Chart], axis: Axis) -> Canvas {
    let mut canvas = Canvas::new([WIDTH, charts.iter().map(row_height).sum::<u32>() + AXIS_HEIGHT]);
    let mut top = 0;
    for (chart, color) in charts.iter().zip(PALETTE.into_iter().cycle()) {
        canvas.text([LEFT, top + 6], &title(chart), INK);
        let mut row = Row { canvas: &mut canvas, axis, top: top + TITLE_HEIGHT, color };
        row.draw_panel(row_height(chart) - TITLE_HEIGHT);
        match &chart.body {
            ChartBody::Curve(curve) => row.draw_curve(curve),
            ChartBody::States(states) => row.draw_states(states),
            ChartBody::Marks(marks) => row.draw_marks(marks),
        }
        top += row_height(chart);
    }
    canvas.text([8, top + 6], "frame", DIM);
    for frame in axis.ticks() {
        let label = frame.to_string();
        canvas.text([axis.x(frame).saturating_sub(text_width(&label) / 2), top + 6], &label, DIM);
    }
    canvas
}

fn title(chart: &Chart) -> String {
    let mut title = format!("{:.50}", chart.title);
    if let Some(last) = &chart.last_value {
        title += &format!(", ends as {last:.20}");
    }
    if chart.left_out > 0 {
        title += &format!(" ({} left out)", chart.left_out);
    }
    title
}

struct Row<'a> {
    canvas: &'a mut Canvas,
    axis: Axis,
    top: u32,
    color: Color,
}

impl Row<'_> {
    fn draw_panel(&mut self, height: u32) {
        self.canvas.fill([LEFT, self.top], [RIGHT - LEFT + 1, height], PANEL);
        for frame in self.axis.ticks() {
            self.canvas.fill([self.axis.x(frame), self.top], [1, height], GRID);
        }
    }

    fn draw_curve(&mut self, curve: &Curve) {
        let bottom = self.top + CURVE_HEIGHT - 3;
        let y = |value| f64::from(bottom) - curve.height_of(value) * f64::from(CURVE_HEIGHT - 6);
        if curve.least < 0.0 && curve.greatest > 0.0 {
            self.canvas.fill([LEFT, y(0.0).round() as u32], [RIGHT - LEFT, 1], GRID);
        }
        for (value, top) in [(curve.greatest, self.top), (curve.least, self.top + CURVE_HEIGHT - LINE_HEIGHT)] {
            let label = Chart::label(value);
            self.canvas.text([LEFT.saturating_sub(text_width(&label) + 6), top], &label, DIM);
        }
        for line in &curve.lines {
            let points: Vec<_> = line.iter().map(|(frame, value)| [self.axis.x(*frame).into(), y(*value)]).collect();
            self.canvas.polyline(&points, self.color, 2);
        }
    }

    fn draw_states(&mut self, states: &[ChartState]) {
        for state in states {
            let left = self.axis.x(state.from);
            let width = self.axis.x(state.to).saturating_sub(left).max(2);
            let color = state.shade.map_or(PANEL, |shade| PALETTE[shade % PALETTE.len()].map(|level| level / 5 * 2));
            self.canvas.fill([left, self.top], [width, STRIP_HEIGHT], color);
            self.write_within(left, width, &state.text);
        }
    }

    fn draw_marks(&mut self, marks: &[(u64, String)]) {
        for (index, (frame, arguments)) in marks.iter().enumerate() {
            let left = self.axis.x(*frame);
            let next = marks.get(index + 1).map_or(WIDTH, |(next, _)| self.axis.x(*next));
            self.canvas.fill([left - 1, self.top], [3, STRIP_HEIGHT], self.color);
            self.write_within(left, next.saturating_sub(left), arguments);
        }
    }

    /// A text that does not fit is cut, and left out if too little of it would be left.
    fn write_within(&mut self, left: u32, width: u32, text: &str) {
        let room = (width.saturating_sub(6) / text_width("m")) as usize;
        if text.chars().count() <= room {
            self.canvas.text([left + 4, self.top + 2], text, INK);
        } else if room > 6 {
            self.canvas.text([left + 4, self.top + 2], &format!("{text:.0$}...", room - 3), INK);
        }
    }
}
