//! The bars above and below the map, and the banner over it.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    Stage,
    art::Art,
    couriers::Courier,
    levels::Levels,
    round::{Phase, Round},
    tools::Tool,
};

pub const TOP_BAR: f32 = 44.0;
pub const BOTTOM_BAR: f32 = 68.0;

pub const GOLD: Color = Color::srgb_u8(255, 214, 90);
pub const ALARM: Color = Color::srgb_u8(255, 84, 72);
const PANEL: Color = Color::srgb_u8(30, 28, 42);
const KEY: Color = Color::srgb_u8(52, 50, 70);
const BRIGHT: Color = Color::srgb_u8(246, 241, 226);
const DIM: Color = Color::srgb_u8(160, 160, 184);

/// Lines of controls, each with what it does. The bottom bar has room for three.
const CONTROLS: &[&[(&str, &str)]] = &[
    &[
        ("Drag", "use tool"),
        ("Right-click", "send"),
        ("Arrows/middle drag", "pan"),
        ("Wheel", "zoom"),
    ],
    &[
        ("Space", "pause"),
        ("N", "200 more couriers"),
        ("F", "fit"),
        ("R", "restart"),
        ("L", "next level"),
    ],
    #[cfg(feature = "tuner")]
    &[("F1", "path tuner")],
];

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (spawn_top_bar, spawn_bottom_bar, spawn_banner))
        .add_systems(
            Update,
            (work_tool_buttons, write_readouts, write_banner).in_set(Stage::Show),
        );
}

/// A text that is kept up to date.
#[derive(Component, Clone, Copy)]
enum Readout {
    Level,
    Time,
    Stone,
    Score,
    Best,
    Delivered,
    Stolen,
    Couriers,
    Stuck,
    Counters,
}

#[derive(Component)]
struct ToolButton(Tool);

#[derive(Component)]
struct Banner;

fn text(words: impl Into<String>, size: f32, colour: Color) -> impl Bundle {
    (
        Text::new(words),
        TextFont::from_font_size(size),
        TextColor(colour),
        TextLayout::no_wrap(),
    )
}

fn row(gap: f32) -> Node {
    Node {
        align_items: AlignItems::Center,
        column_gap: px(gap),
        ..default()
    }
}

fn column(gap: f32) -> Node {
    Node {
        flex_direction: FlexDirection::Column,
        row_gap: px(gap),
        ..default()
    }
}

fn bar(height: f32, edge: AlignSelf) -> impl Bundle {
    let node = Node {
        width: percent(100),
        height: px(height),
        align_self: edge,
        justify_content: JustifyContent::SpaceBetween,
        padding: UiRect::horizontal(px(14)),
        ..row(16.0)
    };
    (node, BackgroundColor(PANEL))
}

fn spawn_top_bar(mut commands: Commands) {
    let figure = |readout: Readout, label: &'static str, colour| {
        let parts = children![(readout, text("", 22.0, colour)), text(label, 12.0, DIM)];
        (row(7.0), parts)
    };
    commands.spawn((
        bar(TOP_BAR, AlignSelf::Start),
        children![
            (Readout::Level, text("", 22.0, BRIGHT)),
            figure(Readout::Score, "deliveries a minute", GOLD),
            figure(Readout::Best, "best", BRIGHT),
            figure(Readout::Time, "left", BRIGHT),
            figure(Readout::Stone, "stone", GOLD),
            figure(Readout::Delivered, "delivered", BRIGHT),
            figure(Readout::Stolen, "stolen", BRIGHT),
            figure(Readout::Couriers, "couriers", BRIGHT),
            figure(Readout::Stuck, "stuck", BRIGHT),
        ],
    ));
}

fn spawn_bottom_bar(art: Res<Art>, mut commands: Commands) {
    let bar = commands.spawn(bar(BOTTOM_BAR, AlignSelf::End)).id();

    let tools = commands.spawn((row(6.0), ChildOf(bar))).id();
    for (index, tool) in Tool::ALL.into_iter().enumerate() {
        let button = Node {
            padding: UiRect::new(px(4), px(8), px(0), px(0)),
            border: UiRect::all(px(2)),
            border_radius: BorderRadius::all(px(6)),
            ..row(3.0)
        };
        let icon = Node {
            width: px(32),
            height: px(48),
            ..default()
        };
        commands.spawn((
            ToolButton(tool),
            button,
            BackgroundColor(KEY),
            ChildOf(tools),
            children![
                (art.tool_icon(index), icon),
                (
                    column(1.0),
                    children![
                        text(format!("{} {tool:?}", index + 1), 13.0, BRIGHT),
                        text(tool.hint(), 10.0, DIM)
                    ]
                ),
            ],
        ));
    }

    let controls = commands.spawn((column(4.0), ChildOf(bar))).id();
    for &line in CONTROLS {
        let parent = commands.spawn((row(14.0), ChildOf(controls))).id();
        for &(control, effect) in line {
            let parts = children![text(control, 12.0, GOLD), text(effect, 12.0, BRIGHT)];
            commands.spawn((row(6.0), ChildOf(parent), parts));
        }
    }

    let width = Node {
        min_width: px(250),
        ..default()
    };
    commands.spawn((Readout::Counters, text("", 12.0, DIM), width, ChildOf(bar)));
}

fn spawn_banner(mut commands: Commands) {
    let node = Node {
        align_self: AlignSelf::Start,
        justify_self: JustifySelf::Center,
        top: px(TOP_BAR + 10.0),
        padding: UiRect::axes(px(18), px(8)),
        border_radius: BorderRadius::all(px(8)),
        ..default()
    };
    commands
        .spawn((Banner, node, text("", 15.0, BRIGHT)))
        .insert((
            BackgroundColor(PANEL.with_alpha(0.95)),
            TextLayout::justify(Justify::Center),
        ));
}

fn work_tool_buttons(
    mouse: Res<ButtonInput<MouseButton>>,
    window: Single<&Window>,
    mut buttons: Query<(
        &ToolButton,
        &ComputedNode,
        &UiGlobalTransform,
        &mut BorderColor,
    )>,
    mut tool: ResMut<Tool>,
) {
    let click = window
        .physical_cursor_position()
        .filter(|_| mouse.just_pressed(MouseButton::Left));
    for (button, node, &place, mut border) in &mut buttons {
        if click.is_some_and(|point| node.contains_point(place, point)) {
            *tool = button.0;
        }
        border.set_if_neq(BorderColor::all(if *tool == button.0 { GOLD } else { KEY }));
    }
}

fn write_readouts(
    round: Res<Round>,
    levels: Res<Levels>,
    state: Single<&GridState>,
    couriers: Query<&PathStatus, With<Courier>>,
    mut readouts: Query<(&Readout, &mut Text, &mut TextColor)>,
) {
    let level = levels.current();
    let seconds = round
        .time_left()
        .map(|left| left.as_secs_f32().ceil() as u32);
    let is_stuck = |status: &&PathStatus| matches!(status, PathStatus::Failed(_));
    for (readout, mut text, mut colour) in &mut readouts {
        if let Readout::Stone = readout {
            colour.set_if_neq(TextColor(if round.stone == 0 { ALARM } else { GOLD }));
        }
        // The padding keeps the bar from shifting as the figures change.
        text.set_if_neq(Text(match readout {
            Readout::Level => format!("{:.14}", level.name),
            Readout::Time => seconds.map_or("-:--".into(), |s| format!("{}:{:02}", s / 60, s % 60)),
            Readout::Stone => format!("{:3}", round.stone),
            Readout::Score => format!("{:3.0}", round.score()),
            Readout::Best => level
                .best
                .map_or("  -".into(), |best| format!("{best:5.1}")),
            Readout::Delivered => format!("{:3}", round.delivered),
            Readout::Stolen => format!("{:2}", round.stolen),
            Readout::Couriers => format!("{:3}", couriers.count()),
            Readout::Stuck => format!("{:2}", couriers.iter().filter(is_stuck).count()),
            Readout::Counters => counters(&state),
        }));
    }
}

fn counters(state: &GridState) -> String {
    let version = state.grid().map(Grid::version).unwrap_or_default();
    let stats = state.stats();
    let cache = stats.cache;
    format!(
        "grid version {version}, {} searches\n\
         cache {} hits, {} misses\n\
         {} invalidated, {} held",
        stats.searches, cache.hits, cache.misses, cache.invalidations, cache.entries,
    )
}

fn write_banner(
    round: Res<Round>,
    time: Res<Time<Virtual>>,
    banner: Single<(&mut Text, &mut Visibility), With<Banner>>,
) {
    let words = match round.phase {
        Phase::Over { is_record } => {
            let verdict = if is_record {
                "A new best!"
            } else {
                "Your best still stands."
            };
            let score = round.score();
            format!(
                "Time is up: {score:.1} deliveries a minute.\n{verdict}\n\n\
                 R to try again, L for the next level, Space to play on"
            )
        }
        Phase::Playing if time.is_paused() => "Paused. You can still build and give orders.".into(),
        Phase::Playing if round.clock.elapsed_secs() < 8.0 => {
            "Pave roads to speed the couriers, and wall in the foxes that rob them.".into()
        }
        _ => String::new(),
    };
    let (mut text, mut visibility) = banner.into_inner();
    visibility.set_if_neq(if words.is_empty() {
        Visibility::Hidden
    } else {
        Visibility::Inherited
    });
    text.set_if_neq(Text(words));
}
