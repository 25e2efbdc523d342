//! The examples' own plugins and maps on the real loaders, with no window and no GPU.

mod game;
mod ldtk;
mod tiled;
#[cfg(feature = "render")]
mod tiled_files;
