//! Painting and erasing roads and walls, and what that costs in stone.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    Stage,
    board::{Board, TILE, signed},
    camera::Cursor,
    hud::ALARM,
    round::Round,
    terrain::{Ground, Structure, Tile},
};

const BRIDGE_PRICE: u8 = 3;
const MUD_ROAD_PRICE: u8 = 2;
const PRICE: u8 = 1;
/// For knocking down one of the level's own walls or trees.
const CLEARING_PRICE: u8 = 5;

pub fn plugin(app: &mut App) {
    app.init_resource::<Tool>().add_systems(
        Update,
        (choose_by_key, paint, outline_tile)
            .chain()
            .in_set(Stage::Play),
    );
}

/// What the left mouse button does.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Select,
    Road,
    Wall,
    Erase,
}

impl Tool {
    /// In the order of their keys, from `1`.
    pub const ALL: [Self; 4] = [Self::Select, Self::Road, Self::Wall, Self::Erase];

    pub fn hint(self) -> String {
        match self {
            Self::Select => "couriers".into(),
            Self::Road => format!("{PRICE}-{BRIDGE_PRICE} stone"),
            Self::Wall => format!("{PRICE} stone"),
            Self::Erase => "or clear".into(),
        }
    }

    /// The tile after the tool is used on it, and the stone then left, if it can be used.
    fn apply(self, tile: Tile, stone: u32) -> Option<(Tile, u32)> {
        use Structure::{Road, Tree, Wall};

        let (structure, price) = match (self, tile.structure, tile.ground()) {
            (Self::Road, None, Ground::Water) => (Some(Road), BRIDGE_PRICE),
            (Self::Road, None, Ground::Mud) => (Some(Road), MUD_ROAD_PRICE),
            (Self::Road, None, Ground::Grass) => (Some(Road), PRICE),
            (Self::Wall, None | Some(Road), _) => (Some(Wall), PRICE),
            (Self::Erase, Some(Wall | Tree), _) if tile.paid == 0 => (None, CLEARING_PRICE),
            (Self::Erase, Some(Road | Wall), _) if tile.paid > 0 => {
                (tile.buries_road.then_some(Road), 0)
            }
            _ => return None,
        };
        let left = (stone + u32::from(tile.paid)).checked_sub(price.into())?;
        Some((tile.with(structure, structure.map_or(0, |_| price)), left))
    }
}

fn choose_by_key(keys: Res<ButtonInput<KeyCode>>, mut tool: ResMut<Tool>) {
    use KeyCode::{Digit1, Digit2, Digit3, Digit4};

    for (key, choice) in [Digit1, Digit2, Digit3, Digit4].into_iter().zip(Tool::ALL) {
        if keys.just_pressed(key) {
            *tool = choice;
        }
    }
}

fn paint(
    mouse: Res<ButtonInput<MouseButton>>,
    cursor: Res<Cursor>,
    tool: Res<Tool>,
    mut board: Single<&mut Board>,
    mut round: ResMut<Round>,
    mut stroke_end: Local<Option<TilePos>>,
) {
    if mouse.just_pressed(MouseButton::Left) {
        *stroke_end = cursor.tile;
    }
    if let Some((from, to)) = stroke_end.zip(cursor.tile)
        && board.get(signed(from)).is_some()
    {
        for pos in stroke(from, to) {
            if let Some((tile, stone)) = tool.apply(board.tile(pos), round.stone) {
                board.set(pos, tile);
                round.stone = stone;
            }
        }
        *stroke_end = Some(to);
    }
    if !mouse.pressed(MouseButton::Left) {
        *stroke_end = None;
    }
}

/// The tiles along a straight line, joined side to side, so that a quick drag leaves no gaps.
fn stroke(from: TilePos, to: TilePos) -> impl Iterator<Item = TilePos> {
    let (start, line) = (signed(from), signed(to) - signed(from));
    let length = line.abs().element_sum();
    (0..=length).map(move |step| {
        let across = (line.x.abs() * step + length / 2) / length.max(1);
        let offset = ivec2(across, step - across) * line.signum();
        (start + offset).as_uvec2().into()
    })
}

fn outline_tile(
    cursor: Res<Cursor>,
    tool: Res<Tool>,
    round: Res<Round>,
    map: Single<(&Board, &GridState)>,
    mut gizmos: Gizmos,
) {
    let (board, state) = *map;
    if *tool != Tool::Select
        && let Some(pos) = cursor.tile
        && let Some(centre) = state.tile_to_world(pos)
    {
        let is_usable = tool.apply(board.tile(pos), round.stone).is_some();
        let colour = if is_usable { Color::WHITE } else { ALARM };
        gizmos.rect_2d(centre, Vec2::splat(TILE), colour);
    }
}
