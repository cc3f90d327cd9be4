//! Teaching in the window.

use super::*;

#[test]
fn the_window_teaches_what_the_command_does_and_goes_on_with_the_adapter() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, out) = (folder.path(), folder.path().join("taught"));
    photos(folder, 3);
    let mut window = open(folder, &[image("wide.png"), image("tall.png")]);
    window.write("Prompt text", &request().prompt);
    window.click("Test");
    window.click("Teach the leak away");
    window.write("Sizes of a set", "1-3");
    assert_eq!(window.count("give a number or a range"), 1);
    window.write("Sizes of a set", "2-3");
    window.set("Steps", 4.0);
    window.set("Audit questions", 3.0);
    window.write("Photos to teach on", folder.join("photos").to_str().unwrap());
    window.write("Adapter's folder", out.to_str().unwrap());
    window.click("Teach");
    let finding = read_json(out.join("teaching/report.json"))["finding"].clone();
    assert_eq!(window.text("whether teaching helped"), finding);

    let weights = || std::fs::read(out.join("adapter_model.safetensors")).unwrap();
    let (from_the_window, command) = (weights(), window.copied_command());
    std::fs::remove_dir_all(&out).unwrap();
    shell(folder, &command);
    assert!(weights() == from_the_window, "{command}");

    window.click("Use this adapter");
    window.click("Compare");
    window.click("Run");
    let expected = compare(&mut with_adapter(&tiny("smolvlm"), out.to_str().unwrap(), cpu()).unwrap(), &request());
    assert!(everything(&window.shown()) == everything(&expected));
    drop(window);
    assert_eq!(open(folder, &[out]).text("whether teaching helped"), finding);
}
