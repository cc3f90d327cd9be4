//! From the map of heads to a recipe and its audit.

use super::*;

#[test]
fn the_example_has_the_oracles_map_without_a_model() {
    let (mut window, _folder) = example();
    window.click("Trace");
    window.click("Baseline step 12: cup");
    window.click("Heads");
    let expected = &read_json(root("tests/fixtures/oracle/heads.json"))["heads"];
    assert_eq!(window.count(": a change of "), 270);
    window.text(&format!("Head 23.1: a change of {:+.2} nats", numbers(&expected["change"][23])[1]));
    window.click("Select the 10 strongest");
    let [strongest, all] = ["change_of_strongest", "change_of_all"].map(|field| -expected[field].as_f64().unwrap());
    window
        .text(&format!("from 10 heads, “cup” loses {strongest:.1} nats. With it cut from all 270, it loses {all:.1}"));
    window.control("Run the model to compute the answer without these heads");
}

#[test]
fn selected_heads_give_an_answer_and_a_recipe_that_the_audit_scores() {
    let (mut window, folder) = after_a_run();
    for name in ["Trace", "Heads", "Head 1.2:", "Head 0.1:", "Head 0.3:", "Head 0.3:"] {
        window.click(name);
    }
    assert_eq!(window.control("Chosen heads").value().unwrap(), "0.1, 1.2");
    let image: usize = window.text(" cut from heads 0.1, 1.2, ").split(' ').nth(2).unwrap().parse().unwrap();
    let heads = Head::parse_list("0.1 1.2").unwrap();
    let settings = with_recipe(&request().settings, OwnRecipe::cutting_heads(&heads, image - 1, &[0]));
    window.text("With the cut: ");

    window.click("See where they looked");
    window.text("heads 0.1, 1.2.");
    assert!(window.copied_command().contains("--attention-heads='0.1,1.2'"));
    window.enter("Chosen heads", "21.8");
    window.text("there is no head 21.8");
    window.enter("Chosen heads", "one");
    window.text("is no head");
    window.enter("Chosen heads", "1.2, 0.1");

    window.click("Heads");
    window.click("Keep as a recipe");
    assert_shows(&window, settings.effective());
    window.click("Test");
    window.write("Numbers of images", "2");
    window.set("Questions", 2.0);
    window.write("Audit folder", folder.path().join("audit").to_str().unwrap());
    window.click("Run the audit");
    assert_eq!(read_json(folder.path().join("audit/report.json"))["methods"]["recipe"]["right"]["n"], 2);
}
