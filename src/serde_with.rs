//! serde for other crates' types that lack it, or that RON cannot read back.

use bevy_ecs_tilemap::map::TilemapSize;
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Serialize, Deserialize)]
#[serde(remote = "TilemapSize")]
pub(crate) struct Size {
    x: u32,
    y: u32,
}

/// A set's length and its members.
#[derive(Serialize, Deserialize)]
pub(crate) struct Bits(usize, Vec<usize>);

impl Bits {
    fn of(set: &FixedBitSet) -> Self {
        Self(set.len(), set.ones().collect())
    }

    fn into_set(self) -> FixedBitSet {
        let mut set = FixedBitSet::with_capacity(self.0);
        set.extend(self.1);
        set
    }
}

pub(crate) mod bits {
    use super::*;

    pub fn serialize<S: Serializer>(set: &FixedBitSet, serializer: S) -> Result<S::Ok, S::Error> {
        Bits::of(set).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<FixedBitSet, D::Error> {
        Bits::deserialize(deserializer).map(Bits::into_set)
    }
}

pub(crate) mod many_bits {
    use super::*;

    pub fn serialize<S: Serializer>(
        sets: &[FixedBitSet],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(sets.iter().map(Bits::of))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<FixedBitSet>, D::Error> {
        Ok(Vec::deserialize(deserializer)?
            .into_iter()
            .map(Bits::into_set)
            .collect())
    }
}
