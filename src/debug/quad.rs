//! Laying tile colours over a tilemap: one quad and one texture, whatever its size.
//!
//! The quad's texture coordinates are those of the lattice on which the tiles' centres are whole
//! numbers. The shader rounds them to the nearest centre, which gives squares, diamonds and hexes.

use bevy::{
    asset::RenderAssetUsages,
    camera::visibility::NoFrustumCulling,
    ecs::{lifecycle::HookContext, system::SystemParam, world::DeferredWorld},
    mesh::{Indices, PrimitiveTopology},
    platform::time::Instant,
    prelude::*,
    render::render_resource::{AsBindGroup, Extent3d, TextureDimension, TextureFormat},
    shader::ShaderRef,
    sprite_render::{AlphaMode2d, Material2d},
};
use bevy_ecs_tilemap::{
    map::{HexCoordSystem, IsoCoordSystem, TilemapType},
    tiles::TilePos,
};

use super::{
    PathOverlay, SearchOverlay, Shading, Sources, Tints, paint::paint, throttle::Throttle,
};
use crate::{
    grid::{Grid, GridVersion, SignedTilePos, overlap},
    plugin::{ActivePath, GridState, PathRequest, Placement},
};

/// Tiles are packed into rows this long, so that a grid of any shape fits a texture.
const TEXTURE_WIDTH: usize = 4096;

#[derive(Asset, TypePath, AsBindGroup, Clone)]
pub(super) struct QuadMaterial {
    #[uniform(0)]
    shear: IVec4,
    #[uniform(0)]
    area: IVec4,
    /// From the tilemap's positions to the texture's.
    #[uniform(0)]
    shift: IVec2,
    #[uniform(0)]
    grid_width: i32,
    #[uniform(0)]
    is_hex: u32,
    #[uniform(0)]
    opacity: f32,
    #[texture(1)]
    colors: Handle<Image>,
}

impl Material2d for QuadMaterial {
    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_tilepath/debug/quad.wgsl".into()
    }

    fn alpha_mode(&self) -> AlphaMode2d {
        AlphaMode2d::Blend
    }
}

/// An overlay's quads, and what they were last made from.
#[derive(Component, Default)]
pub(super) struct OverlayQuads {
    quads: Vec<OverlayQuad>,
    colors: Handle<Image>,
    painted: Option<(Entity, GridVersion, Shading, bool)>,
    throttle: Throttle,
}

struct OverlayQuad {
    entity: Entity,
    placement: Option<Placement>,
    mesh: Handle<Mesh>,
    material: Handle<QuadMaterial>,
}

#[derive(SystemParam)]
pub(super) struct QuadAssets<'w> {
    images: ResMut<'w, Assets<Image>>,
    meshes: ResMut<'w, Assets<Mesh>>,
    materials: ResMut<'w, Assets<QuadMaterial>>,
}

type Overlay = (
    Entity,
    Ref<'static, PathOverlay>,
    Option<Ref<'static, SearchOverlay>>,
    Ref<'static, Tints>,
    &'static Visibility,
    &'static mut OverlayQuads,
);

pub(super) fn update_quads(
    mut overlays: Query<Overlay>,
    grids: Query<&GridState>,
    units: Query<(&PathRequest, &ActivePath)>,
    mut store: QuadAssets,
    mut commands: Commands,
) {
    for (entity, overlay, search, tints, visibility, mut quads) in &mut overlays {
        let has_heat =
            search.as_ref().is_some_and(|s| !s.explored.is_empty()) || !tints.pixels.is_empty();
        let shows =
            visibility != Visibility::Hidden && (has_heat || overlay.shading != Shading::Off);
        let state = grids.get(overlay.grid).ok().filter(|_| shows);
        let grid = state.and_then(GridState::grid);
        let Some((state, grid)) = state.zip(grid.filter(|grid| grid.size().count() > 0)) else {
            quads.clear(&mut commands);
            continue;
        };
        let source = Some((overlay.grid, grid.version(), overlay.shading, has_heat));
        let placements: Vec<_> = floors(state).copied().collect();
        if placements.len() != quads.quads.len() {
            quads.clear(&mut commands);
            quads.spawn(placements.len(), entity, &mut store, &mut commands);
        }
        // Routes and kinds change with no new version.
        if search.as_ref().is_some_and(Ref::is_changed)
            || tints.is_changed()
            || matches!(overlay.shading, Shading::Traffic | Shading::Terrain)
        {
            quads.painted = None;
        }
        let is_repainted = quads.painted != source && quads.throttle.is_due();
        if is_repainted {
            let began = Instant::now();
            let base = state
                .base
                .and_then(|base| grids.get(base).ok())
                .unwrap_or(state);
            let on_grid = units.iter().filter(|unit| unit.0.grid == overlay.grid);
            let routes = &mut on_grid.map(|unit| &unit.1.remaining()[1..]);
            let pixels = paint(
                grid,
                overlay.shading,
                Sources { base, routes },
                search.as_deref(),
                &tints,
            );
            put(&mut store.images, &quads.colors, texture(pixels));
            trace!(
                "painted {} tiles in {:?}",
                grid.size().count(),
                began.elapsed()
            );
            quads.painted = source;
            quads.throttle.note_run(began);
        }
        let OverlayQuads { quads, colors, .. } = &mut *quads;
        let shear = Shear::new(grid.topology().map_type);
        for (quad, placement) in quads.iter_mut().zip(placements) {
            let has_moved = quad.placement.replace(placement) != Some(placement);
            if has_moved {
                put(&mut store.meshes, &quad.mesh, quad_mesh(&placement, shear));
            }
            if has_moved || is_repainted || overlay.is_changed() {
                let material = material(grid, placement.area(), overlay.opacity, colors.clone());
                put(&mut store.materials, &quad.material, material);
            }
        }
    }
}

/// Takes the quads away with their overlay.
pub(super) fn remove_quads(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut quads) = world.get_mut::<OverlayQuads>(context.entity) {
        core::mem::take(&mut *quads).clear(&mut world.commands());
    }
}

impl OverlayQuads {
    fn clear(&mut self, commands: &mut Commands) {
        for quad in core::mem::take(self).quads {
            commands.entity(quad.entity).try_despawn();
        }
    }

    fn spawn(
        &mut self,
        count: usize,
        overlay: Entity,
        store: &mut QuadAssets,
        commands: &mut Commands,
    ) {
        self.colors = store.images.reserve_handle();
        self.quads.resize_with(count, || {
            let mesh = store.meshes.reserve_handle();
            let material = store.materials.reserve_handle();
            let looks = (Mesh2d(mesh.clone()), MeshMaterial2d(material.clone()));
            let quad = commands.spawn((looks, NoFrustumCulling, ChildOf(overlay)));
            OverlayQuad {
                entity: quad.id(),
                placement: None,
                mesh,
                material,
            }
        });
    }
}

fn put<A: Asset>(assets: &mut Assets<A>, handle: &Handle<A>, asset: A) {
    assets
        .insert(handle, asset)
        .expect("a strong handle keeps its slot");
}

/// The tilemaps that are neither hidden nor merely layers over another.
fn floors(state: &GridState) -> impl Iterator<Item = &Placement> {
    state.placements().iter().filter(|&placement| {
        let area = placement.area();
        let holds_it = |below: &&Placement| below.area().union(area) == below.area();
        let lowest = state
            .placements_at(TilePos::from_signed(area.min))
            .find(holds_it);
        lowest.is_some_and(|lowest| core::ptr::eq(lowest, placement))
            && !state.is_hidden(TilePos::from_signed(area.min))
    })
}

fn texture(mut pixels: Vec<[u8; 4]>) -> Image {
    let height = pixels.len().div_ceil(TEXTURE_WIDTH);
    pixels.resize(TEXTURE_WIDTH * height, [0; 4]);
    let size = Extent3d {
        width: TEXTURE_WIDTH as u32,
        height: height as u32,
        depth_or_array_layers: 1,
    };
    let (format, usage) = (
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::RENDER_WORLD,
    );
    let bytes = pixels.into_flattened();
    Image::new(size, TextureDimension::D2, bytes, format, usage)
}

fn material(grid: &Grid, area: IRect, opacity: f32, colors: Handle<Image>) -> QuadMaterial {
    let map_type = grid.topology().map_type;
    let Shear { slope, bias } = Shear::new(map_type);
    let IRect { min, max } = overlap(area, grid.area());
    QuadMaterial {
        shear: (slope, bias).into(),
        area: (min - area.min, max + 1 - area.min).into(),
        shift: area.min - grid.area().min,
        grid_width: grid.size().x as i32,
        is_hex: matches!(map_type, TilemapType::Hexagon(_)).into(),
        opacity: opacity.clamp(0.0, 1.0),
        colors,
    }
}

/// A parallelogram in the world that covers the tilemap.
fn quad_mesh(placement: &Placement, shear: Shear) -> Mesh {
    let area = URect::from_corners(UVec2::ZERO, placement.size.into());
    let on_grid = |pos: UVec2| TilePos::from_signed(placement.offset.wrapping_add_unsigned(pos));
    let world = |pos| placement.tile_to_world(on_grid(pos)).truncate();
    // Measured over many tiles, so that rounding does not add up across the map.
    let ends = [UVec2::X, UVec2::Y].map(|axis| area.min.saturating_add(axis * 1024));
    let span = |place: &dyn Fn(UVec2) -> Vec2| {
        let [x, y] = ends.map(|end| place(end) - place(area.min));
        Mat2::from_cols(x, y)
    };
    let basis = span(&world) * span(&|pos| shear.to_lattice(pos)).inverse();

    let corners = |min: Vec2, max: Vec2| [min, max.with_y(min.y), max, min.with_y(max.y)];
    let on_lattice =
        corners(area.min.as_vec2(), area.max.as_vec2()).map(|pos| shear.to_lattice(pos.as_uvec2()));
    let min = on_lattice.into_iter().fold(Vec2::MAX, Vec2::min);
    let max = on_lattice.into_iter().fold(Vec2::MIN, Vec2::max);
    let uvs = corners(min - 1.0, max + 1.0);
    let positions = uvs.map(|uv| (world(area.min) + basis * (uv - on_lattice[0])).extend(0.0));
    Mesh::new(PrimitiveTopology::TriangleList, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions.to_vec())
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs.to_vec())
        .with_inserted_indices(Indices::U16(vec![0, 1, 2, 0, 2, 3]))
}

/// How a map type numbers the lattice: `tile = centre + ((centre.yx * slope + bias) >> 1)`.
#[derive(Clone, Copy)]
struct Shear {
    slope: IVec2,
    bias: IVec2,
}

impl Shear {
    fn new(map_type: TilemapType) -> Self {
        let (slope, bias) = match map_type {
            TilemapType::Hexagon(HexCoordSystem::RowOdd) => (IVec2::X, IVec2::ZERO),
            TilemapType::Hexagon(HexCoordSystem::RowEven) => (IVec2::X, IVec2::X),
            TilemapType::Hexagon(HexCoordSystem::ColumnOdd) => (IVec2::Y, IVec2::ZERO),
            TilemapType::Hexagon(HexCoordSystem::ColumnEven) => (IVec2::Y, IVec2::Y),
            TilemapType::Isometric(IsoCoordSystem::Staggered) => (IVec2::Y * -2, IVec2::ZERO),
            _ => (IVec2::ZERO, IVec2::ZERO),
        };
        Self { slope, bias }
    }

    fn to_lattice(self, tile: UVec2) -> Vec2 {
        let tile = tile.as_i64vec2();
        (tile - ((tile.yx() * self.slope.as_i64vec2() + self.bias.as_i64vec2()) >> 1_u32)).as_vec2()
    }
}
