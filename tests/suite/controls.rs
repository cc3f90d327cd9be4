//! What the control "order swapped" runs.

use crate::common::*;
use leakscope::internal::*;
use serde_json::json;

fn asking(images: &[&str], prompt: &str) -> Request {
    Request {
        pictures: images.iter().map(|name| picture(&format!("{name}.png"))).collect(),
        prompt: prompt.into(),
        ..request()
    }
}

#[track_caller]
fn assert_swaps_to(original: Request, swapped: Request) {
    let mut session = session("smolvlm");
    let rerun = session.controls(&original, None, &Control::default()).unwrap().swapped.unwrap();
    let expected = compare(&mut session, &swapped);
    assert_eq!(rerun.prompt, swapped.prompt);
    assert_eq!([&rerun.baseline, &rerun.answer], [&expected.baseline_text(), &expected.text()]);
    assert!(everything(&expected) != everything(&compare(&mut session, &original)));
}

#[test]
fn placed_images_change_places_and_words_follow_them() {
    assert_swaps_to(asking(&["wide", "tall"], "Is {1} like {2}?"), asking(&["tall", "wide"], "Is {1} like {2}?"));
    assert_swaps_to(
        asking(&["wide", "tall"], "{1} and {2}: describe the first image."),
        asking(&["tall", "wide"], "{1} and {2}: describe the second image."),
    );
}

#[test]
fn the_order_in_which_images_stand_is_reversed_and_a_target_follows() {
    let targeted = |request: Request, target| {
        request.with(varied(&request.settings, json!({"method": Method::Targeted, "target": target})))
    };
    // They stand as tall, large, wide, and so must stand as wide, large, tall.
    assert_swaps_to(
        targeted(asking(&["wide", "tall", "large"], "Is the first image like {1}?"), 2),
        targeted(asking(&["tall", "wide", "large"], "Is the third image like {1}?"), 1),
    );
}

#[test]
fn earlier_turns_follow_too() {
    let after = |request: Request, which: &str| Request {
        turns: turns(&json!([[format!("What is in the {which} image?"), format!("The {which} image has a box.")]])),
        ..request
    };
    assert_swaps_to(
        after(asking(&["wide", "tall"], "Sure?"), "first"),
        after(asking(&["tall", "wide"], "Sure?"), "second"),
    );
}
