//! Walking up the entity hierarchy.

use bevy::{math::Affine3A, prelude::*};

/// A chain of parents longer than this is taken for a cycle, which Bevy does not prevent.
const DEEPEST: usize = 1024;

pub(crate) type Ancestor = (Option<&'static Transform>, Option<&'static ChildOf>);

/// `entity` and its ancestors, nearest first, each with its own transform.
pub(crate) fn lineage<'a>(
    entity: Entity,
    nodes: &'a Query<Ancestor>,
) -> impl Iterator<Item = (Entity, &'a Transform)> {
    let node = |entity| Some((entity, nodes.get(entity).ok()?));
    core::iter::successors(node(entity), move |&(_, (_, parent))| {
        node(parent?.parent())
    })
    .take(DEEPEST)
    .map(|(entity, (transform, _))| (entity, transform.unwrap_or(&Transform::IDENTITY)))
}

pub(crate) fn is_under_a_cycle(entity: Entity, nodes: &Query<Ancestor>) -> bool {
    lineage(entity, nodes).count() == DEEPEST
}

/// An entity's transform to the world as of now. `GlobalTransform` is a frame behind, and is never
/// updated without Bevy's `TransformPlugin`.
pub(crate) fn world_affine(entity: Entity, nodes: &Query<Ancestor>) -> Affine3A {
    lineage(entity, nodes).fold(Affine3A::IDENTITY, |below, (_, transform)| {
        transform.compute_affine() * below
    })
}
