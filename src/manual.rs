//! The manual, a page to a module. Its examples are compiled with the tests.

macro_rules! pages {
    ($($(#[$condition:meta])? $name:ident: $file:literal,)*) => {$(
        $(#[$condition])?
        #[doc = include_str!(concat!("../docs/", $file, ".md"))]
        #[doc = include_str!("../docs/links.html")]
        pub mod $name {}
    )*};
}

pages! {
    architecture: "architecture",
    crowds: "crowds",
    // Its examples need the editors' loaders, and are tested in integrations/.
    #[cfg(not(doctest))]
    editors: "editors",
    floors: "floors",
    game: "game",
    grids: "grids",
    map_files: "map-files",
    moving: "moving",
    multiplayer: "multiplayer",
    performance: "performance",
    promises: "promises",
    recipes: "recipes",
    requests: "requests",
    search: "search",
    #[cfg(any(feature = "serde", not(doctest)))]
    saving: "saving",
    streaming: "streaming",
    troubleshooting: "troubleshooting",
    #[cfg(any(feature = "tuner", not(doctest)))]
    tuning: "tuning",
    tutorial: "tutorial",
    web: "web",
    wrapping: "wrapping",
}
