//! Couriers ask for a path, and on arriving ask for the next. Everything between is the plugin's.

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    Stage,
    art::{Art, Look},
    depots::{Route, Town},
    levels::InLevel,
    round::{Phase, Round},
};

/// Tiles a second on a road, give or take a tenth.
const SPEED: f32 = 5.5;
const EXTRA_CREW: usize = 200;

pub fn plugin(app: &mut App) {
    app.add_observer(hire)
        .add_observer(load_or_unload)
        .add_systems(
            Update,
            hire_extra
                .run_if(input_just_pressed(KeyCode::KeyN))
                .in_set(Stage::Play),
        )
        .add_systems(Update, dress.in_set(Stage::Show));
}

#[derive(Component)]
#[require(InLevel)]
pub struct Courier {
    pub route: Route,
    pub is_laden: bool,
}

impl Courier {
    /// Where its work takes it next.
    pub fn errand(&self) -> TilePos {
        if self.is_laden {
            self.route.house
        } else {
            self.route.stall
        }
    }

    pub fn resume(&self, request: &mut PathRequest) {
        request.goal = self.errand().into();
        request.priority = Priority::Normal;
    }
}

/// Adds so many couriers, scattered over the town.
#[derive(Event)]
pub struct Hire(pub usize);

fn hire(
    hire: On<Hire>,
    map: Single<(Entity, &Town, &GridState)>,
    art: Res<Art>,
    others: Res<Occupancy>,
    mut round: ResMut<Round>,
    mut commands: Commands,
) {
    let (grid, town, state) = *map;
    let luck = &mut round.luck;
    let is_open = |pos: &&TilePos| state.grid().is_some_and(|grid| grid.is_open(**pos));
    let is_free = |pos: &&TilePos| others.holder(grid, **pos).is_none();
    let mut sites: Vec<_> = town.sites.iter().filter(is_open).filter(is_free).collect();
    luck.shuffle(&mut sites);
    // On a small map, half of the ground is left to move in.
    sites.truncate(hire.0.min(sites.len().div_ceil(2)));
    for (&route, &from) in town.routes.iter().cycle().zip(sites) {
        let courier = Courier {
            route,
            is_laden: luck.bool(),
        };
        let aside = IVec2::new(luck.i32(-3..=3), luck.i32(-3..=3)).as_vec2();
        commands.spawn((
            PathRequest::new(grid, from, courier.errand()),
            Occupant::new(grid, from),
            EscapeWalls,
            FollowPath::with_speed(SPEED * (0.9 + 0.2 * luck.f32())),
            art.figure(state.tile_to_world(from).unwrap_or_default(), aside),
            courier,
        ));
    }
}

fn hire_extra(mut round: ResMut<Round>, mut commands: Commands) {
    round.is_ranked = false;
    commands.trigger(Hire(EXTRA_CREW));
}

/// A courier that arrives at a depot gets on with its work. One that was gathered waits.
fn load_or_unload(
    arrived: On<Arrived>,
    mut couriers: Query<(&mut Courier, &mut PathRequest, &Transform)>,
    town: Single<&Town>,
    art: Res<Art>,
    mut round: ResMut<Round>,
    mut commands: Commands,
) {
    let Ok((mut courier, mut request, transform)) = couriers.get_mut(arrived.entity) else {
        return;
    };
    if let Goal::Near(_) = request.goal {
        return;
    }
    if let Some(&route) = town.routes.iter().find(|route| route.stall == arrived.tile) {
        *courier = Courier {
            route,
            is_laden: true,
        };
    } else if arrived.tile == courier.errand() {
        courier.is_laden = false;
        if round.phase == Phase::Playing {
            round.count_delivery();
        }
        let roof = transform.translation.truncate() + Vec2::Y * 34.0;
        commands.spawn(art.floating(courier.route.good, roof));
    }
    courier.resume(&mut request);
}

fn dress(couriers: Query<(Entity, &Courier), Changed<Courier>>, mut commands: Commands) {
    for (entity, courier) in &couriers {
        let look = Look::courier(courier.route.good, courier.is_laden);
        commands.entity(entity).insert(look);
    }
}
