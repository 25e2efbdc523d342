//! The panel's look, and the controls that its tabs share.

use core::{ops::RangeInclusive, time::Duration};

use bevy::color::{ColorToPacked, Srgba};
use bevy_egui::egui::{self, Color32, RichText, Ui, emath::Numeric};
use egui_plot::{AxisHints, Plot};

use crate::{debug::Shape, search::Guarantee};

pub const GOOD: Color32 = Color32::from_rgb(100, 210, 245);
pub const FAIR: Color32 = Color32::from_rgb(245, 215, 90);
pub const POOR: Color32 = Color32::from_rgb(250, 125, 110);
pub const ACCENT: Color32 = Color32::from_rgb(200, 175, 255);
const NOTE: Color32 = Color32::from_gray(165);
const LABEL_WIDTH: f32 = 86.0;

/// Styles this `Ui` alone, as the game may have its own use for the context.
pub fn style(ui: &mut Ui) {
    let style = ui.style_mut();
    style.spacing.item_spacing = egui::vec2(5.0, 5.0);
    style.spacing.button_padding = egui::vec2(6.0, 2.0);
    style.spacing.slider_width = 200.0;
    style.spacing.scroll = egui::style::ScrollStyle::solid();
    style.interaction.selectable_labels = false;
    style.visuals.slider_trailing_fill = true;
    if style.visuals.dark_mode {
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(195);
        style.visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(215);
    }
}

pub fn color(color: Srgba) -> Color32 {
    let [red, green, blue] = color.to_u8_array_no_alpha();
    Color32::from_rgb(red, green, blue)
}

pub fn guarantee_color(guarantee: Guarantee) -> Color32 {
    match guarantee {
        Guarantee::Cheapest => GOOD,
        Guarantee::Within(_) => FAIR,
        Guarantee::Nothing => POOR,
    }
}

pub fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(3.0);
    ui.label(RichText::new(text).color(ACCENT).size(13.5));
}

pub fn note(ui: &mut Ui, text: impl Into<String>) {
    ui.label(RichText::new(text).size(11.5).color(NOTE));
}

/// A label, and controls that line up with those of other rows.
pub fn row(ui: &mut Ui, label: &str, controls: impl FnOnce(&mut Ui)) {
    ui.horizontal_top(|ui| {
        ui.horizontal(|ui| {
            ui.set_width(LABEL_WIDTH);
            ui.label(label);
        });
        ui.vertical(|ui| ui.horizontal_wrapped(controls));
    });
}

/// A row that is greyed out unless `is_enabled`.
pub fn row_if(ui: &mut Ui, is_enabled: bool, label: &str, controls: impl FnOnce(&mut Ui)) {
    ui.add_enabled_ui(is_enabled, |ui| row(ui, label, controls));
}

pub fn choice<T: PartialEq>(
    ui: &mut Ui,
    value: &mut T,
    options: impl IntoIterator<Item = (T, impl Into<egui::WidgetText>)>,
) {
    for (option, name) in options {
        ui.selectable_value(value, option, name.into());
    }
}

/// Shows `value`, and returns another only if the user set it: showing never rounds or clamps.
pub fn slider<T: Numeric>(
    ui: &mut Ui,
    mut value: T,
    range: RangeInclusive<T>,
    style: impl FnOnce(egui::Slider) -> egui::Slider,
) -> Option<T> {
    let changed = show_slider(ui, &mut value, range, style).changed();
    changed.then_some(value)
}

/// As [`slider`], for a setting that is slow to apply: a drag sets it only when let go.
pub fn patient_slider<T: Numeric>(
    ui: &mut Ui,
    value: T,
    range: RangeInclusive<T>,
    style: impl FnOnce(egui::Slider) -> egui::Slider,
) -> Option<T> {
    let id = ui.next_auto_id();
    let held = ui.data_mut(|data| data.remove_temp::<f64>(id));
    let mut value = held.map_or(value, T::from_f64);
    let response = show_slider(ui, &mut value, range, style);
    let is_set = response.changed() || held.is_some();
    if is_set && (response.dragged() || response.is_pointer_button_down_on()) {
        ui.data_mut(|data| data.insert_temp(id, value.to_f64()));
        return None;
    }
    is_set.then_some(value)
}

fn show_slider<T: Numeric>(
    ui: &mut Ui,
    value: &mut T,
    range: RangeInclusive<T>,
    style: impl FnOnce(egui::Slider) -> egui::Slider,
) -> egui::Response {
    let slider = egui::Slider::new(value, range)
        .clamping(egui::SliderClamping::Edits)
        .update_while_editing(false);
    ui.add(style(slider))
}

/// The key to a colour.
pub fn swatch(ui: &mut Ui, colors: &[Color32], meaning: &str) {
    let rect = key(ui, meaning);
    let width = rect.width() / colors.len() as f32;
    for (index, &color) in colors.iter().enumerate() {
        let part = rect.with_min_x(rect.left() + width * index as f32);
        ui.painter().rect_filled(part, 0.0, color);
    }
}

/// The key to a mark.
pub fn mark(ui: &mut Ui, (shape, tint): (Shape, Srgba), meaning: &str) {
    let centre = key(ui, meaning).center();
    for line in shape.lines() {
        ui.painter().line_segment(
            line.map(|end| centre + 6.0 * egui::vec2(end.x, -end.y)),
            (1.5_f32, color(tint)),
        );
    }
}

/// Writes `meaning`, and returns the room left before it, with no line break between the two.
fn key(ui: &mut Ui, meaning: &str) -> egui::Rect {
    let text = ui
        .painter()
        .layout_no_wrap(meaning.into(), egui::FontId::proportional(11.5), NOTE);
    let (rect, _) =
        ui.allocate_exact_size(text.size() + egui::vec2(23.0, 0.0), egui::Sense::hover());
    ui.painter()
        .galley(rect.min + egui::vec2(20.0, 0.0), text, NOTE);
    egui::Rect::from_center_size(
        rect.left_center() + egui::vec2(8.0, 0.0),
        egui::vec2(16.0, 9.0),
    )
}

/// Rows of a name and its values.
pub fn figures<const N: usize>(
    ui: &mut Ui,
    rows: impl IntoIterator<Item = (&'static str, [String; N])>,
) {
    egui::Grid::new(ui.next_auto_id())
        .striped(true)
        .min_col_width(110.0)
        .spacing([14.0, 4.0])
        .show(ui, |ui| {
            for (name, values) in rows {
                ui.label(name);
                values.into_iter().for_each(|value| _ = ui.strong(value));
                ui.end_row();
            }
        });
    ui.skip_ahead_auto_ids(1);
}

/// Its labels do not fade when they are close together.
pub fn y_axis<'a>() -> AxisHints<'a> {
    AxisHints::new_y()
        .min_thickness(40.0)
        .label_spacing(10.0..=11.0)
}

/// A plot that leaves the wheel and drags to the panel.
pub fn plot<'a>(name: &str, height: f32) -> Plot<'a> {
    Plot::new(name)
        .height(height)
        .grid_color(Color32::from_gray(70))
        .custom_y_axes(vec![y_axis()])
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_drag(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
}

pub fn time(time: Duration) -> String {
    match time.as_secs_f64() * 1e6 {
        micros @ ..100.0 => format!("{micros:.1} µs"),
        micros @ ..1000.0 => format!("{micros:.0} µs"),
        micros => format!("{:.2} ms", micros / 1e3),
    }
}

/// An extra cost. Only none at all reads as zero.
pub fn extra(share: f64) -> String {
    match share * 100.0 {
        0.0 => "0%".into(),
        ..0.1 => "<0.1%".into(),
        percent @ ..100.0 => format!("+{percent:.1}%"),
        percent => format!("+{percent:.0}%"),
    }
}
