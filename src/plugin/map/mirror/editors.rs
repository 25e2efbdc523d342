//! What the loaders of Tiled and LDtk do that needs allowing for. Neither is a dependency.

use bevy::{prelude::*, reflect::ReflectRef};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{grid::TileCost, plugin::CostArea};

/// bevy_ecs_ldtk moves a layer whose pictures are not the size of its cells, so that each picture lines up
/// with a corner or a side of its cell. This leads back to the cells' centres.
pub(crate) fn ldtk_correction(transform: &Transform, cell: Vec2, picture: Vec2) -> Vec2 {
    let place = transform.translation.truncate();
    let is_lined_up =
        place.cmpeq(picture / 2.0) | place.cmpeq(cell / 2.0) | place.cmpeq(cell - picture / 2.0);
    if is_lined_up.all() && cell.cmpne(picture).all() && place != Vec2::ZERO {
        cell / 2.0 - place
    } else {
        Vec2::ZERO
    }
}

type NewObject = (
    Added<TileCost>,
    With<Transform>,
    Without<TilePos>,
    Without<CostArea>,
);

/// Gives each Tiled object with a cost its box, and the objects of a layer with a cost that cost.
pub(crate) fn measure_tiled_objects(
    new: Populated<(Entity, &TileCost), NewObject>,
    mut commands: Commands,
) {
    for (entity, &cost) in new.iter() {
        commands.queue(move |world: &mut World| measure(world, entity, cost));
    }
}

fn measure(world: &mut World, entity: Entity, cost: TileCost) {
    if let Some(area) = read(world, entity, "TiledObject", box_of) {
        world
            .entity_mut(entity)
            .insert_if_new(cost)
            .insert_if_new(CostArea(area));
    } else if read(world, entity, "TiledLayer", |_| Some(())).is_some() {
        let mut layer = world.entity_mut(entity);
        let cost = layer.get().copied().unwrap_or(cost);
        let children = layer
            .insert_if_new(CostArea(Rect::EMPTY))
            .get::<Children>()
            .map(|it| it.to_vec());
        children
            .into_iter()
            .flatten()
            .for_each(|child| measure(world, child, cost));
    }
}

/// Reads one of bevy_ecs_tiled's components by reflection.
fn read<T>(
    world: &World,
    entity: Entity,
    name: &str,
    read: fn(&dyn Reflect) -> Option<T>,
) -> Option<T> {
    let registry = world.get_resource::<AppTypeRegistry>()?.read();
    let component = registry
        .get_with_short_type_path(name)?
        .data::<ReflectComponent>()?;
    read(component.reflect(world.get_entity(entity).ok()?)?)
}

fn box_of(object: &dyn Reflect) -> Option<Rect> {
    let ReflectRef::Enum(shape) = object.reflect_ref() else {
        return None;
    };
    let side = |name| {
        shape
            .field(name)
            .and_then(|it| it.try_downcast_ref::<f32>())
            .copied()
            .unwrap_or(0.0)
    };
    Some(
        match shape
            .field("vertices")
            .and_then(|it| it.try_downcast_ref::<Vec<Vec2>>())
        {
            Some(vertices) => vertices
                .iter()
                .fold(Rect::EMPTY, |all, &vertex| all.union_point(vertex)),
            // A tile object stands on its origin, and the others hang from it.
            None if shape.variant_name() == "Tile" => {
                Rect::new(0.0, 0.0, side("width"), side("height"))
            }
            None => Rect::new(0.0, 0.0, side("width"), -side("height")),
        },
    )
}
