//! Movement ranges, and paths cut at a budget.

use crate::{
    random_grids::{Pair, SMALL},
    support::{random::*, *},
};

#[test]
fn a_range_holds_every_tile_within_the_budget_and_no_other() {
    let grid = Model::drawn("S13./.1../....").to_grid();
    let range = Searcher::default().range(&grid, at(0, 0), 3).unwrap();
    let tiles = range
        .tiles()
        .map(|(pos, cost)| (cost.as_f64() as u32, pos.x, pos.y));
    let mut tiles: Vec<_> = tiles.collect();
    tiles.sort();
    let right = [
        (0, 0, 0),
        (1, 0, 1),
        (1, 1, 0),
        (2, 0, 2),
        (2, 1, 1),
        (3, 1, 2),
        (3, 2, 1),
    ];
    assert_eq!(tiles, right);
}

#[test]
fn a_range_from_a_wall_or_from_off_the_map_says_so() {
    let (grid, mut searcher) = (Model::drawn("#.").to_grid(), Searcher::default());
    let mut error = |from| searcher.range(&grid, from, Cost::MAX).err();
    assert_eq!(error(at(0, 0)), Some(PathError::StartBlocked));
    assert_eq!(error(at(2, 0)), Some(PathError::StartOffMap(at(2, 0))));
    assert_eq!(error(at(1, 0)), None);
}

#[test]
fn ranges_and_cut_paths_agree_with_the_oracle_under_edits_and_rules() {
    for_seeds_and_worlds(220, |seed, rng| {
        let (mut pair, mut searcher) = (Pair::new(seed, rng, SMALL), Searcher::default());
        for _ in 0..8 {
            pair.edit(rng);
            let (mut model, mut rules) = (pair.model.clone(), Rules::default());
            for _ in 0..pick(rng, &[0, 0, 5]) {
                let (pos, cost) = (tile(rng, &model), pair.ground.cost(rng));
                if !model.void.contains(&pos) {
                    model.apply(Edit::Cost(pos, cost));
                }
                rules = rules.supposing([(pos, cost)]);
            }
            let from = place(rng, &model);
            let budget = Cost::from_f64(pick(rng, &[0.0, 1.0, 4.5, 12.0, 300.0, 1e30]));
            let Ok(range) = searcher.range_under(&pair.grid, from, budget, &rules) else {
                assert!(!model.is_open(from));
                continue;
            };
            let costs = model.costs_from(from).into_iter();
            let costs: Vec<_> = costs.map(|c| c.filter(|&cost| cost <= budget)).collect();
            assert_eq!(range.tiles().len(), costs.iter().flatten().count());
            for (pos, cost) in model.positions().zip(costs) {
                assert_eq!(range.cost(pos), cost, "{pos:?}");
            }
            let (to, _) = rng.choice(range.tiles().collect::<Vec<_>>()).unwrap();
            let path = range.path_to(to).unwrap();
            model.check_rest(&PathQuery::new(from, to), &path, 0);

            let turn = Cost::from_f64(rng.f64() * 12.0);
            let cut = path.within(turn);
            assert!(cut.cost() <= turn && path.tiles().starts_with(cut.tiles()));
            let next = path.running_costs().get(cut.steps() + 1);
            assert!(next.is_none_or(|&next| next > turn));
            assert_eq!(cut.is_partial(), next.is_some());
        }
    });
}
