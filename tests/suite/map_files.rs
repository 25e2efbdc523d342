//! Map and scenario files, as people save them and as they go wrong.

use bevy::asset::{
    LoadState,
    io::{
        AssetSourceBuilder, AssetSourceId,
        memory::{Dir, MemoryAssetReader},
    },
};
use bevy_tilepath::map_file::*;

use crate::support::{random::*, *};

const MAP: &str = "type octile\nheight 2\nwidth 3\nmap\n.@T\nG3.\n";
const SCENARIO: &str =
    "version 1\n0 a.map 3 2 0 0 2 1 5.00000\nset 1 1 @\n0 a.map 3 2 0 0 2 1 -1\n";

fn map() -> TextMap {
    MAP.parse().unwrap()
}

fn resaved(text: &str) -> Vec<String> {
    vec![
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}"),
        text.replace('\n', " \t\n"),
        format!("\n{}\n", text.replace('\n', "\n \n")),
        text.trim_end().into(),
        text.replace(' ', "\t"),
        text.replace(' ', "   "),
        (text.replace("height", "HEIGHT").replace("map\n", "Map\n"))
            .replace("version 1", "Version 1.0")
            .replace("set", "SET"),
        text.replace(
            "type octile\nheight 2\nwidth 3",
            "width 3\nheight 2\ntype Octile",
        ),
    ]
}

#[test]
fn the_first_row_of_a_file_is_the_top_of_the_map() {
    let costs: Vec<_> = map().tiles().map(|(_, cost)| cost.get()).collect();
    assert_eq!(costs, [Some(1), Some(3), Some(1), Some(1), None, None]);
    let query = |cheapest| ScenarioStep::Query {
        from: at(0, 1),
        to: at(2, 0),
        cheapest,
    };
    let steps = [
        query(Some(5.0)),
        ScenarioStep::Set(at(1, 0), WALL),
        query(None),
    ];
    assert_eq!(Scenario::parse(SCENARIO, &map()).unwrap().steps, steps);
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    for text in resaved(MAP) {
        assert_eq!(text.parse(), Ok(map()), "{text:?}");
    }
    for text in resaved(SCENARIO) {
        let read = |text| Scenario::parse(text, &map()).unwrap();
        assert_eq!(read(&text), read(SCENARIO), "{text:?}");
    }
}

#[test]
fn a_bad_map_gets_its_line_and_cause() {
    for (good, bad, message) in [
        (
            ".@T",
            ".@",
            "line 5: the row has 2 symbols, but the width is 3",
        ),
        ("G3.", "G3..", "line 6: the row has 4 symbols"),
        ("G3.", "G?.", "line 6: unknown symbol '?' at x = 1"),
        (
            "G3.\n",
            "",
            "line 5: the map has 1 rows, but the height is 2",
        ),
        ("G3.\n", "G3.\n...\n", "line 7: the map has 3 rows"),
        ("width 3\n", "", "line 3: the header has no `width` line"),
        (
            "width 3",
            "height 3",
            "line 3: the header has a second `height`",
        ),
        (
            "width 3",
            "width -3",
            "line 3: the width is not a valid number",
        ),
        ("octile", "hex", "line 1: expected `type octile`"),
        (MAP, "", "line 1: the header has no `map` line"),
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            let text = MAP.replace(good, bad).replace('\n', ending);
            let error = text.parse::<TextMap>().unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }
}

#[test]
fn a_bad_scenario_gets_its_line_and_cause() {
    for (good, bad, message) in [
        ("version 1", "version 2", "line 1: expected `version 1`"),
        (" 5.00000", "", "line 2: expected a query of nine fields"),
        ("5.00000", "5,0", "line 2: the cost is not a valid number"),
        ("5.00000", "NaN", "line 2: the cost is not a valid number"),
        ("3 2 0", "4 2 0", "line 2: the query is for a 4×2 map"),
        ("set 1 1", "set 1 2", "line 3: (1, 2) is off the map"),
        ("@", "?", "line 3: unknown symbol '?'"),
    ] {
        let error = Scenario::parse(&SCENARIO.replace(good, bad), &map()).unwrap_err();
        assert!(error.to_string().starts_with(message), "{error}");
    }
}

#[test]
fn a_header_past_the_limit_is_refused_before_allocating() {
    for width in [9_000_000, 1 << 32, u64::MAX] {
        let text = MAP.replace("width 3", &format!("width {width}"));
        let allocated = allocation_counter::measure(|| {
            let too_large = ParseProblem::Grid(GridError::TooLarge { width, height: 2 });
            assert_eq!(text.parse::<TextMap>().unwrap_err().problem, too_large);
        });
        assert!(allocated.bytes_max < 10_000);
    }
}

#[test]
fn a_games_own_legend_may_use_any_symbol_even_a_space() {
    let legend = Legend::empty().with("█", WALL).with(" ", PLAIN);
    let text = "height 3\nwidth 3\nmap\n █ \n   \n█    \n\n    \n";
    let map = TextMap::parse(text, &legend).unwrap();
    let walls = map.tiles().filter(|tile| tile.1 == WALL);
    assert!(walls.map(|tile| tile.0).eq([at(0, 0), at(1, 2)]));
    let free = TextMap::parse(text, &legend.with("█", TileCost::new(0)));
    assert_eq!(free.unwrap_err().line, 4);
}

fn mangle(rng: &mut Rng, text: &str) -> String {
    let scraps = [
        "\n",
        "\r",
        " ",
        "\t",
        "0",
        "7",
        "-",
        ".",
        "@",
        "é",
        "\0",
        "\u{a0}",
        "\u{feff}",
        "map\n",
        "set ",
        "4294967296",
    ];
    let mut parts: Vec<_> = text.split_inclusive(|_| true).collect();
    for _ in 0..rng.u32(1..4) {
        let start = rng.usize(..=parts.len());
        let end = parts.len().min(start + pick(rng, &[0, 0, 1, 1, 4, 99]));
        let scrap = rng.bool().then(|| pick(rng, &scraps));
        parts.splice(start..end, scrap);
    }
    parts.concat()
}

#[test]
fn a_mangled_file_is_read_as_it_is_written_or_refused_at_one_of_its_lines() {
    for_seeds(20_000, |_, rng| {
        let is_a_line = |error: ParseError, text: &str| {
            assert!((1..=text.split(['\n', '\r']).count()).contains(&error.line));
        };
        let text = mangle(rng, MAP);
        match text.parse::<TextMap>() {
            Ok(map) => {
                let TilemapSize { x, y } = map.to_grid(Topology::EIGHT_WAY).size();
                let symbol = |index| map.symbol(map.tile_at(index % x, index / x)?);
                let read: Option<String> = (0..x * y).map(symbol).collect();
                let rows = text.split_once("map").unwrap().1.split_whitespace();
                assert_eq!(read, Some(rows.collect()));
            }
            Err(error) => is_a_line(error, &text),
        }
        let text = mangle(rng, SCENARIO);
        match Scenario::parse(&text, &map()) {
            Ok(scenario) => {
                let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']);
                let lines = lines.filter(|line| !line.trim().is_empty());
                let is_step = |line: &&str| !line.to_lowercase().trim().starts_with("version");
                assert_eq!(scenario.steps.len(), lines.filter(is_step).count());
            }
            Err(error) => is_a_line(error, &text),
        }
    });
}

#[test]
fn a_map_loads_as_an_asset_and_a_bad_one_says_why_not() {
    let root = Dir::default();
    root.insert_asset_text("good.map".as_ref(), MAP);
    root.insert_asset_text("bad.map".as_ref(), &MAP.replace('@', "?"));
    let source =
        AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: root.clone() }));
    let mut app = App::new();
    app.register_asset_source(AssetSourceId::Default, source)
        .add_plugins((
            MinimalPlugins,
            AssetPlugin::default(),
            TextMapPlugin::default(),
        ));
    let server = app.world().resource::<AssetServer>().clone();
    let [good, bad] = ["good.map", "bad.map"].map(|name| server.load::<TextMap>(name));
    let has_ended =
        |map: &Handle<TextMap>| server.is_loaded(map) || server.load_state(map).is_failed();
    while !(has_ended(&good) && has_ended(&bad)) {
        app.update();
    }
    let maps = app.world().resource::<Assets<TextMap>>();
    assert_eq!(maps.get(&good), Some(&map()));
    let LoadState::Failed(error) = server.load_state(&bad) else {
        panic!("the bad map loaded");
    };
    assert!(
        error.to_string().contains("line 5: unknown symbol"),
        "{error}"
    );
}

#[test]
fn corner_maps_and_lower_case_symbols_are_read() {
    let corners =
        "type octile-corner\nheight 3\nwidth 4\nmap\n0123\n2222\n0000\n.@tW\ng3sO\nOOOO\n";
    for text in [
        corners,
        &MAP.replace("octile", "octile-corner").replace('T', "w"),
    ] {
        assert!(text.parse::<TextMap>().unwrap().tiles().eq(map().tiles()));
    }
}

#[test]
fn a_scenario_may_lack_its_version_and_then_the_maps_size() {
    let read = |text: &str| Scenario::parse(text, &map()).unwrap();
    let bare = SCENARIO.replace("version 1\n", "");
    assert_eq!(read(&bare), read(SCENARIO));
    assert_eq!(read(&bare.replace("a.map 3 2", "a.map")), read(SCENARIO));
}

#[test]
fn a_scenarios_tolerance_follows_its_digits_and_zero_between_two_tiles_is_no_path() {
    let read = |costs: [&str; 2]| {
        let text = format!("0 a 0 0 2 1 {}\n0 a 0 0 0 0 {}", costs[0], costs[1]);
        Scenario::parse(&text, &map()).unwrap()
    };
    for (costs, tolerance) in [
        (["5.41", "0"], 0.01),
        (["5.4", "0.00000"], 0.001),
        (["5", "0"], 0.001),
    ] {
        assert!(
            (read(costs).tolerance(0.0) - tolerance).abs() < 1e-9,
            "{costs:?}"
        );
    }
    let cheapest = read(["0", "0"]).steps.into_iter().map(|step| match step {
        ScenarioStep::Query { cheapest, .. } => cheapest,
        ScenarioStep::Set(..) => unreachable!(),
    });
    assert!(cheapest.eq([None, Some(0.0)]));
}
