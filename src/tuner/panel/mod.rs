//! The panel: a tab for each question.

mod compare;
mod estimate;
mod file;
mod live;
mod map;
mod probe;
mod search;
mod settings;
mod tooltip;
mod units;
mod why_not;
mod widgets;

use std::path::Path;

use bevy::{camera::RenderTarget, prelude::*, window::PrimaryWindow};
use bevy_egui::{
    EguiContext, PrimaryEguiContext,
    egui::{self, Ui},
};

use super::{
    Tuner,
    input_capture::{Capture, InputCapture},
    session::{Session, Tab, Tool},
};
use crate::{
    plugin::{GridState, NavProfile},
    tuning::Tuning,
};

const WIDTH: f32 = 410.0;
const MARGIN: f32 = 8.0;

/// What the panel remembers of its own.
#[derive(Resource)]
pub(super) struct Panel {
    search: search::SearchControls,
    compare: compare::CompareTab,
    live: live::LiveTab,
    file: file::FileTab,
}

pub(super) fn show(world: &mut World) {
    let mut contexts = world.query_filtered::<&mut EguiContext, With<PrimaryEguiContext>>();
    let ctx = contexts
        .single_mut(world)
        .map(|mut it| it.get_mut().clone());
    let mut tuner = world.resource::<Tuner>().clone();
    let (Ok(ctx), true) = (ctx, tuner.is_open) else {
        return;
    };

    let screen = ctx.content_rect();
    let mut window = egui::Window::new(format!("Path tuner ({:?})", tuner.key))
        .id(egui::Id::new("bevy_tilepath tuner"))
        .default_pos(screen.right_top() + egui::vec2(-WIDTH - 3.0 * MARGIN, MARGIN))
        .default_size([WIDTH, screen.height()])
        .resizable(false)
        .open(&mut tuner.is_open);
    if tuner.is_docked {
        window = window
            .anchor(egui::Align2::RIGHT_TOP, egui::Vec2::ZERO)
            .collapsible(false);
    }
    let (shown, is_picking) = world.resource_scope(|world, mut session: Mut<Session>| {
        let shown = world.resource_scope(|world, mut panel: Mut<Panel>| {
            window.show(&ctx, |ui| {
                widgets::style(ui);
                ui.set_width(WIDTH);
                choose_grid(ui, world, &mut tuner.grid, &mut tuner.is_docked);
                panel.contents(ui, world, &mut session, tuner.is_docked);
            })
        });
        tooltip::show(&ctx, world, &session);
        (shown, session.tool.is_some())
    });

    if let Some(window) = shown.map(|shown| shown.response) {
        let area = window.rect.expand(2.0) * ctx.zoom_factor();
        let focused = ctx.memory(|memory| memory.focused());
        let focused = focused.and_then(|id| ctx.read_response(id));
        let claim = Capture {
            window: window_of_panel(world),
            area: Some(Rect::new(area.min.x, area.min.y, area.max.x, area.max.y)),
            has_popup: egui::Popup::is_any_open(&ctx),
            is_picking,
            is_typing: ctx.text_edit_focused()
                && focused.is_some_and(|widget| widget.layer_id == window.layer_id),
        };
        world.resource_mut::<InputCapture>().claim = claim;
    }
    *world.resource_mut() = tuner;
}

impl Panel {
    pub fn new(file: &Path) -> Self {
        Self {
            search: default(),
            compare: default(),
            live: default(),
            file: file::FileTab::new(file),
        }
    }

    fn contents(&mut self, ui: &mut Ui, world: &mut World, session: &mut Session, is_docked: bool) {
        let is_ready = |&entity: &Entity| {
            world
                .get::<GridState>(entity)
                .is_some_and(|it| it.grid().is_some())
        };
        let Some((entity, before)) = session
            .grid
            .filter(is_ready)
            .and_then(|it| Some((it, Tuning::of(world, it).ok()?)))
        else {
            ui.label("There is no grid yet. Give a tilemap a NavGrid.");
            return;
        };
        let mut tuning = before.clone();
        tabs(ui, session);
        self.live.record(world);

        let room = (ui.ctx().content_rect().bottom() - ui.cursor().top() - MARGIN).max(120.0);
        let scroll = egui::ScrollArea::vertical()
            .id_salt(session.tab as u8)
            .auto_shrink([false, !is_docked]);
        scroll
            .max_height(room)
            .min_scrolled_height(room)
            .show(ui, |ui| match session.tab {
                Tab::Units => units::show(ui, world, session),
                Tab::Map => _ = map::show(ui, world, session),
                Tab::Live => self.live.show(ui),
                Tab::File => self.file.show(ui, &mut tuning),
                _ => {
                    _ = world
                        .get(entity)
                        .and_then(|state| self.search_tabs(ui, state, session, &mut tuning))
                }
            });
        if tuning != before
            && let Err(error) = tuning.apply_to(world, entity)
        {
            warn!("the tuning was not applied: {error}");
        }
    }

    fn search_tabs(
        &mut self,
        ui: &mut Ui,
        state: &GridState,
        session: &mut Session,
        tuning: &mut Tuning,
    ) -> Option<()> {
        let grid = state.grid()?;
        if session.tab != Tab::WhyNot {
            self.search.show(ui, tuning, grid, session.custom.as_ref());
            ui.separator();
        }
        match session.tab {
            Tab::WhyNot => why_not::show(ui, session),
            Tab::Probe => probe::show(ui, session, &tuning.search, grid),
            Tab::Estimate => estimate::show(ui, session, &tuning.search, grid),
            Tab::Compare => self.compare.show(ui, session, tuning, state),
            _ => settings::grid(ui, tuning, state, grid),
        }
        Some(())
    }
}

/// The tabs, and a line that says whose the clicks on the map are.
fn tabs(ui: &mut Ui, session: &mut Session) {
    use Tab::*;
    ui.horizontal(|ui| {
        (
            ui.spacing_mut().item_spacing.x,
            ui.spacing_mut().button_padding.x,
        ) = (1.0, 4.5);
        for tab in [
            Units, WhyNot, Probe, Estimate, Compare, Map, Grid, Live, File,
        ] {
            let name = if tab == WhyNot {
                "Why not?".into()
            } else {
                format!("{tab:?}")
            };
            if ui.selectable_label(session.tab == tab, name).clicked() {
                session.open(tab);
            }
        }
    });
    ui.horizontal(|ui| {
        let hint = match session.tool {
            None => return widgets::note(ui, "Clicks on the map go to the game."),
            Some(Tool::Unit) => "Click a unit.",
            Some(Tool::Start) => "Click the start, and then the goal.",
            Some(Tool::Goal) => "Click the goal.",
            Some(Tool::Via) => "Drag a point onto the route that you expected.",
            Some(Tool::Landmark) => "Click to place a landmark, or drag one.",
        };
        ui.colored_label(widgets::FAIR, hint);
        if ui.small_button("Give clicks to the game").clicked() {
            session.tool = None;
        }
    });
    ui.separator();
}

/// A button that takes up a tool, or puts it down.
fn tool_button(ui: &mut Ui, session: &mut Session, tool: Tool, text: impl Into<egui::WidgetText>) {
    let is_in_use = session.tool == Some(tool);
    if ui
        .add(egui::Button::new(text.into()).selected(is_in_use))
        .clicked()
    {
        session.tool = (!is_in_use).then_some(tool);
    }
}

fn window_of_panel(world: &mut World) -> Option<Entity> {
    let mut primary = world.query_filtered::<Entity, With<PrimaryWindow>>();
    let mut targets = world.query_filtered::<&RenderTarget, With<PrimaryEguiContext>>();
    match targets.single(world).ok()? {
        RenderTarget::Window(window) => {
            Some(window.normalize(primary.single(world).ok())?.entity())
        }
        _ => None,
    }
}

fn choose_grid(ui: &mut Ui, world: &mut World, chosen: &mut Option<Entity>, is_docked: &mut bool) {
    let mut grids = world.query::<(Entity, &GridState, Option<&Name>, Has<NavProfile>)>();
    let label = |(entity, state, name, is_profile): (Entity, &GridState, Option<&Name>, bool)| {
        let name = name.map_or_else(|| entity.to_string(), ToString::to_string);
        let size = state.grid().map(|grid| grid.size()).unwrap_or_default();
        let kind = if is_profile { "profile" } else { "grid" };
        (entity, format!("{name} ({}×{} {kind})", size.x, size.y))
    };
    let mut grids: Vec<_> = grids.iter(world).map(label).collect();
    grids.sort_by_key(|(entity, _)| entity.index_u32());
    let Some((_, name)) = grids.iter().find(|(entity, _)| Some(*entity) == *chosen) else {
        return;
    };
    widgets::row(ui, "Grid", |ui| {
        let list = egui::ComboBox::from_id_salt("grid").selected_text(name);
        list.width(ui.available_width() - 70.0).show_ui(ui, |ui| {
            for (entity, name) in &grids {
                ui.selectable_value(chosen, Some(*entity), name);
            }
        });
        ui.checkbox(is_docked, "Dock");
    });
}
