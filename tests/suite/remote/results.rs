use super::*;
use crate::service::every_query;
use serde_json::json;

#[test]
fn every_command_prints_what_it_does_locally() {
    let folder = tempfile::tempdir().unwrap();
    let remote = outputs(folder.path(), &["--remote-command", &serving(folder.path())], |_| {});
    for (remote, local) in remote.iter().zip(outputs(folder.path(), &[], |_| {})) {
        assert_eq!(*remote, local);
    }
}

#[test]
fn every_answer_crosses_whole() {
    let folder = tempfile::tempdir().unwrap();
    let mut far = far(&serving(folder.path()));
    let mut near = Client::new(ModelSpec { name: tiny("smolvlm"), ..ModelSpec::default() }, None, in_memory());
    // Those two are sparse, and have tests of their own.
    for query in every_query().into_iter().filter(|query| !matches!(query, Query::Compare(_) | Query::ScoreWord(_))) {
        let [far, near] = [&mut far, &mut near].map(|client| client.answer(&query, &Control::default(), &mut |_| {}));
        assert_eq!(json!(far.unwrap()), json!(near.unwrap()), "{query:?}");
    }
}

#[test]
fn sparse_logits_give_the_same_run_file_plots_and_alpha_marks() {
    let folder = tempfile::tempdir().unwrap();
    let remote = far(&serving(folder.path())).ask(&request(), &Control::default()).unwrap();
    let local = Comparison { seconds: remote.seconds, ..compare(&mut session("smolvlm"), &request()) };
    assert!(remote.size_bytes() < local.size_bytes() / 2);
    assert!(Run::new(remote.clone()).to_bytes().unwrap() == Run::new(local.clone()).to_bytes().unwrap());
    assert_eq!(remote.alpha_marks(), local.alpha_marks());
    for alpha in [0.0, 0.7, 9.0] {
        assert_eq!(remote.at_alpha(alpha).unwrap().tokens(), local.at_alpha(alpha).unwrap().tokens());
    }
    for (step, is_matched) in [(0, false), (5, true)] {
        let table = |own: &Comparison, alpha| StepTable::new(&own.steps[step], alpha, is_matched, 8);
        assert_eq!(format!("{:?}", table(&remote, 0.4)), format!("{:?}", table(&local, 0.4)));
        assert!(table(&remote, 0.5).columns.last().unwrap().approximate);
    }
}

#[test]
fn a_picture_crosses_once_and_tokens_stream_without_round_trips() {
    let folder = tempfile::tempdir().unwrap();
    let mut client = far(&serving(folder.path()));
    let mut lengths = Vec::new();
    let mut on_step = |partial: &Comparison| lengths.push(partial.steps.len());
    client.answer(&request().into(), &Control::default(), &mut on_step).unwrap();
    assert_eq!(lengths, [1, 2, 3, 4, 5, 6, 7]);
    let first = traffic(&client);
    assert_eq!(first.sent_messages, 2 + 1);

    let mut swapped = Request { prompt: "And the second?".into(), ..request() };
    swapped.pictures.reverse();
    client.ask(&swapped, &Control::default()).unwrap();
    assert_eq!(traffic(&client).sent_messages, first.sent_messages + 1);
    assert!(traffic(&client).sent_bytes < first.sent_bytes + 1500);
}

#[test]
fn more_pictures_than_the_server_holds_take_turns() {
    let folder = tempfile::tempdir().unwrap();
    let mut client = far(&serving(folder.path()));
    for index in (0..300).chain([0]) {
        let pixels = image::RgbImage::from_pixel(8 + index / 256, 8, image::Rgb([index as u8; 3]));
        let request = Request { pictures: vec![Picture::from_image("plain", pixels.into()).unwrap()], ..request() };
        client.ask(&EstimateCost(request), &Control::default()).unwrap();
    }
}

#[test]
fn cancel_stops_the_far_work_and_keeps_the_link() {
    let folder = tempfile::tempdir().unwrap();
    let mut client = far(&serving(folder.path()));
    // Never ending, it would hold up the next query if it went on.
    let long = request().with(request().settings.with_length(8000));
    let (stages, seen) = crossbeam_channel::unbounded();
    let control = Control::new(move |progress| stages.send(progress.stage).unwrap());
    let mut once_progress_came = |_: &Comparison| {
        if seen.try_iter().any(|stage| stage == "Decoding") {
            control.cancel();
        }
    };
    assert!(matches!(client.answer(&long.into(), &control, &mut once_progress_came), Err(Error::Cancelled)));
    let next = client.ask(&request(), &Control::default()).unwrap();
    assert_eq!(next.tokens(), compare(&mut session("smolvlm"), &request()).tokens());
    assert_eq!(traffic(&client).sent_messages, 2 + 3);
}

#[test]
fn a_model_is_described_once_for_each_link() {
    let folder = tempfile::tempdir().unwrap();
    let mut client = far(&serving(folder.path()));
    let loaded = client.ask(&Load, &Control::default()).unwrap();
    assert_eq!(client.ask(&Describe, &Control::default()).unwrap().info, loaded.info);
    assert_eq!(traffic(&client).sent_messages, 1);
    client.use_model(&ModelSpec { name: tiny("internvl"), ..ModelSpec::default() });
    assert_eq!(client.ask(&Describe, &Control::default()).unwrap().info.name, tiny("internvl"));
}
