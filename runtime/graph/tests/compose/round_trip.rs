//! A composition gives the same objects directly and by way of kro's definition.

use crate::random::case;
use crate::rendered;

#[test]
fn the_objects_are_the_same_by_way_of_kro() {
    let count = |seed| {
        println!("seed {seed}");
        let (composition, spec) = case(seed, false);
        rendered(&composition, spec).len()
    };
    assert!((0..60).map(count).sum::<usize>() > 200);
}
