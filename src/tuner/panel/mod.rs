//! The panel: the search settings on top, and a tab for each task below.

mod compare;
mod file;
mod live;
mod probe;
mod settings;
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
    session::Session,
};
use crate::{
    debug::PathOverlay,
    plugin::{GridState, NavProfile},
    tuning::Tuning,
};

const WIDTH: f32 = 410.0;
const MARGIN: f32 = 8.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tab {
    Grid,
    Probe,
    Compare,
    Live,
    File,
}

/// What the panel remembers of its own.
#[derive(Resource)]
pub(super) struct Panel {
    tab: Tab,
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
    let window = egui::Window::new(format!("Path tuner ({:?})", tuner.key))
        .id(egui::Id::new("bevy_tilepath tuner"))
        .default_pos(screen.right_top() + egui::vec2(-WIDTH - 3.0 * MARGIN, MARGIN))
        .default_size([WIDTH, screen.height()])
        .resizable(false)
        .open(&mut tuner.is_open);
    let (shown, is_picking) = world.resource_scope(|world, mut session: Mut<Session>| {
        let shown = world.resource_scope(|world, mut panel: Mut<Panel>| {
            window.show(&ctx, |ui| {
                widgets::style(ui);
                ui.set_width(WIDTH);
                choose_grid(ui, world, &mut tuner.grid);
                panel.contents(ui, world, &mut session);
            })
        });
        probe::tooltip(&ctx, &session);
        (shown, session.playback.picking.is_some())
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

impl Panel {
    pub fn new(file: &Path) -> Self {
        Self {
            tab: Tab::Grid,
            compare: default(),
            live: default(),
            file: file::FileTab::new(file),
        }
    }

    fn contents(&mut self, ui: &mut Ui, world: &mut World, session: &mut Session) {
        let subject = session.grid.and_then(|entity| {
            let state = world.get::<GridState>(entity)?;
            Some((
                entity,
                state,
                state.grid()?,
                Tuning::of(world, entity).ok()?,
            ))
        });
        let Some((entity, state, grid, before)) = subject else {
            ui.label("There is no grid yet. Give a tilemap a NavGrid.");
            return;
        };
        let mut tuning = before.clone();
        let mut overlay = session
            .overlay
            .and_then(|it| world.get::<PathOverlay>(it).copied());
        settings::search(ui, &mut tuning.search, grid, session.custom.as_ref());
        ui.separator();
        self.tabs(ui);
        self.live.record(world);
        if self.tab != Tab::Probe {
            session.playback.picking = None;
        }

        let room = ui.ctx().content_rect().bottom() - ui.cursor().top() - 2.0 * MARGIN;
        let scroll = egui::ScrollArea::vertical().id_salt(self.tab as u8);
        let room = room.max(120.0);
        scroll
            .max_height(room)
            .min_scrolled_height(room)
            .show(ui, |ui| {
                ui.set_width(ui.available_width());
                match self.tab {
                    Tab::Grid => settings::grid(ui, &mut tuning, state, grid, overlay.as_mut()),
                    Tab::Probe => probe::show(ui, &mut session.playback, grid),
                    Tab::Compare => {
                        (self.compare).show(ui, &mut session.comparison, &mut tuning, state)
                    }
                    Tab::Live => self.live.show(ui),
                    Tab::File => self.file.show(ui, &mut tuning),
                }
            });

        if tuning != before
            && let Err(error) = tuning.apply_to(world, entity)
        {
            warn!("the tuning was not applied: {error}");
        }
        if let Some((entity, edited)) = session.overlay.zip(overlay)
            && let Some(mut overlay) = world.get_mut::<PathOverlay>(entity)
        {
            overlay.set_if_neq(edited);
        }
    }

    fn tabs(&mut self, ui: &mut Ui) {
        let tabs = [
            (Tab::Grid, "Grid"),
            (Tab::Probe, "Probe"),
            (Tab::Compare, "Compare"),
            (Tab::Live, "Live"),
            (Tab::File, "File"),
        ];
        ui.columns(tabs.len(), |columns| {
            for (ui, (tab, name)) in columns.iter_mut().zip(tabs) {
                let name = egui::RichText::new(name).size(14.0);
                ui.vertical_centered_justified(|ui| ui.selectable_value(&mut self.tab, tab, name));
            }
        });
        ui.separator();
    }
}

fn choose_grid(ui: &mut Ui, world: &mut World, chosen: &mut Option<Entity>) {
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
        list.width(ui.available_width()).show_ui(ui, |ui| {
            for (entity, name) in &grids {
                ui.selectable_value(chosen, Some(*entity), name);
            }
        });
    });
}
