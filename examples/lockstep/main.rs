//! Plays some seeded games with no window, and checks that this platform plays them as every other does.

mod skirmish;

fn main() {
    let digest = skirmish::long_games();
    println!("{digest}");
    assert_eq!(
        digest,
        skirmish::DIGEST,
        "this platform has played another game"
    );
}
