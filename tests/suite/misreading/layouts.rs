//! Which files and columns are read, and as which benchmark.

use super::*;

#[test]
fn a_folder_says_when_its_files_are_not_one_whole_series() {
    for (names, words) in [
        (["test-00000-of-00003.parquet", "test-00002-of-00003.parquet"], "Only 2 of the 3 shards"),
        (["v1.parquet", "v2.parquet"], "do not look like one series"),
        (["old.parquet", "new.json"], "new.json beside it is not"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        names.iter().for_each(|name| _ = std::fs::copy(data("vismin/test.parquet"), folder.path().join(name)));
        assert_warns(&preview(folder.path().to_str().unwrap(), &[]), &[words]);
    }
}

#[test]
fn a_users_table_is_not_taken_for_a_benchmark() {
    assert_eq!(of_case("spatial.parquet")["data"]["layout"], "questions");
    for (columns, cells) in [
        ("id,category,question_type,images,question,options", "1,c,spatial,a.png"),
        ("question_type,images,question,options", "short,a.png"),
        ("image_list,question,options", "a.png"),
        ("image_1,prompt,choices", "a.png"),
    ] {
        let read = of_file("q.csv", &format!("{columns},answer\n{cells},Is {{1}} red?,x|y,B\n"), &[]);
        assert_eq!(
            (&read["data"]["layout"], each(&read, "options")),
            (&json!("questions"), json!([["x", "y"]])),
            "{columns}"
        );
    }
}

#[test]
fn unused_columns_are_named_if_they_seem_to_matter() {
    let read =
        of_file("q.csv", "images,question,answer,hint,optons,licence,image_url,context\na.png,Q,B,h,x|y,MIT,u,\n", &[]);
    assert_eq!(read["unused_columns"], json!(["hint", "image_url", "licence", "optons"]));
    assert_eq!(list(&read["warnings"]).len(), 3);
    for words in ["column hint", "column optons", "no options were found"] {
        assert_warns(&read, &[words, "q.csv, line 2"]);
    }
    for name in ["blink", "mantis", "mirb", "muirbench", "nlvr2", "vismin", "winoground", "own/pairs.csv"] {
        assert_eq!(preview(&data(name), &[])["warnings"], json!([]), "{name}");
    }
}

#[test]
fn benchmarks_are_read_as_by_their_authors() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let read = |name: &str| preview(folder.join(name).to_str().unwrap(), &[]);
    let image = [data("own/0.png")];

    let statement = json!({"identifier": "dev-1-0-0", "sentence": "S", "label": "True"});
    for name in ["dev", "test1", "balanced/balanced_dev", "unbalanced/unbalanced_dev"] {
        write_json(&folder.join(format!("nlvr2/{name}.json")), statement.clone());
    }
    assert_eq!(read("nlvr2")["data"]["files"], json!(["dev.json"]));

    let row = |task| json!({"task": task, "question": "Q", "context": "Choose.\nA: x \nB: y", "options": "A: x\nB: y", "output": "B", "input_image_path": image});
    write_json(&folder.join("mmiu/all.json"), json!([row("visual_ordering"), row("face_retrieval")]));
    let prompts =
        ["Choose.\nA: x \nB: y\nQ\nAnswer with the letter.", "Q\nChoose.\nA: x \nB: y\nAnswer with the letter."];
    assert_eq!(each(&read("mmiu"), "prompt"), json!(prompts));

    for name in ["arxiv", "count_concat", "food"] {
        write_json(
            &folder.join(format!("mirb/{name}.json")),
            json!([{"questions": "Q", "answers": "B", "images": image}]),
        );
    }
    write_json(&folder.join("mirb/plot_text.json"), json!([{"questions": "Q", "answers": "B"}]));
    assert_eq!(each(&read("mirb"), "prompt"), json!(["Q\nAnswer with the paper title.", "Q\nAnswer with the letter."]));

    let patched = folder.join("mvbench/video/data0613/star/Charades_v1_480/clip");
    std::fs::create_dir_all(&patched).unwrap();
    std::fs::copy(&image[0], patched.join("1.png")).unwrap();
    let row = json!({"video": "clip", "question": "Q", "candidates": ["x", "y"], "answer": "y"});
    write_json(&folder.join("mvbench/json/action_sequence.json"), json!([row]));
    assert_eq!(each(&read("mvbench"), "right"), json!([["B"]]));
}

#[test]
fn rotated_questions_of_vlmevalkit_count_together() {
    let folder = copy_of("../cases/tables");
    let rows = "index\timage_path\tquestion\thint\tA\tB\tanswer\n1\ta.png\tx^{1}?\tH\tx\tx\tA\n1000001\ta.png\tx^{1}?\tH\tx\tx\tB\n";
    std::fs::write(folder.path().join("kit.tsv"), rows).unwrap();
    assert_eq!(
        each(&of_file("kit.tsv", rows, &[]), "prompt")[0],
        "Hint: H\nx^{1}?\nA. x\nB. x\nAnswer with the letter."
    );
    // The two prompts are equal, so whichever letter the model picks is right in just one.
    let baseline = &evaluate(folder.path(), "kit.tsv", "out", &[])["methods"]["baseline"];
    assert_eq!([&baseline["scores"]["accuracy"]["value"], &baseline["official"]["score"]["value"]], [50.0, 0.0]);
}
