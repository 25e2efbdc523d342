//! `.map` files as Bevy assets.

use bevy::{
    asset::{AssetLoader, AsyncReadExt, LoadContext, io::Reader},
    prelude::*,
};

use super::{Legend, ParseError, TextMap};

/// Loads `.map` files as [`TextMap`] assets. Add it after Bevy's `AssetPlugin`.
#[derive(Clone, Debug, Default, TypePath)]
pub struct TextMapPlugin {
    /// What the maps' symbols mean.
    pub legend: Legend,
}

impl Plugin for TextMapPlugin {
    fn build(&self, app: &mut App) {
        app.init_asset::<TextMap>()
            .register_asset_loader(self.clone());
    }
}

/// Why a `.map` asset did not load.
#[derive(Debug, thiserror::Error)]
pub enum LoadMapError {
    /// The file could not be read as UTF-8 text.
    #[error(transparent)]
    Read(#[from] std::io::Error),
    /// The text is not a map.
    #[error(transparent)]
    Parse(#[from] ParseError),
}

impl AssetLoader for TextMapPlugin {
    type Asset = TextMap;
    type Settings = ();
    type Error = LoadMapError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> Result<TextMap, LoadMapError> {
        let mut text = String::new();
        reader.read_to_string(&mut text).await?;
        Ok(TextMap::parse(&text, &self.legend)?)
    }

    fn extensions(&self) -> &[&str] {
        &["map"]
    }
}
