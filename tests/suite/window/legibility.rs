//! The window at 1100×700, and figures of many images.

use super::*;
use egui::{Rect, pos2};

const SMALL: Rect = Rect { min: pos2(0.0, 0.0), max: pos2(1100.0, 700.0) };

fn with_images(count: u8) -> (Window, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let save = |index: u8| {
        let path = folder.path().join(format!("{index}.png"));
        image::RgbImage::from_pixel(40, 30, image::Rgb([15 * index, 90, 255 - 15 * index])).save(&path).unwrap();
        path
    };
    let mut window = open(folder.path(), &(0..count).map(save).collect::<Vec<_>>());
    window.0.set_size(SMALL.size());
    window.write("Prompt text", &request().prompt);
    window.click("Run");
    (window, folder)
}

#[test]
fn every_pass_stays_in_sight() {
    for count in [2, 6, 9, 16] {
        let (window, _folder) = with_images(count);
        let passes = ["baseline".into()].into_iter().chain((1..=count).map(|image| format!("f_{image}")));
        let mut previous = Rect::ZERO;
        for pass in passes.chain(["f_noise".into(), "f_final".into()]) {
            let last_row = window.place(&format!("all others in {pass}:"));
            assert!(
                SMALL.shrink(10.0).contains_rect(last_row) && last_row.width() >= 30.0,
                "{count} {pass} {last_row:?}"
            );
            assert!(previous.right() <= last_row.left(), "{count} {pass}");
            previous = last_row;
        }
        assert!(window.place("Chain").right() < window.place("Undo").left());
        assert!(SMALL.contains_rect(window.place("Exact α")) && SMALL.contains_rect(window.place("Leakage score C")));
    }
}

#[test]
fn a_notice_moves_nothing() {
    let (mut window, folder) = with_images(2);
    let before = window.place("all others in f_final");
    window.drop_files(&[folder.path().join("missing.png")]);
    assert!(window.place("missing.png").top() > before.bottom());
    assert_eq!(window.place("all others in f_final"), before);
}

#[test]
fn a_figure_of_six_images_keeps_its_text_on_the_page_and_apart() {
    let (mut window, folder) = with_images(6);
    window.click("Trace");
    window.open_scores("Leakage");
    window.click("Save");
    window.enter("File to write", folder.path().join("six.leakscope").to_str().unwrap());
    for (view, columns) in
        ["compare", "trace", "margin", "leakage"].into_iter().flat_map(|view| [(view, "1"), (view, "2")])
    {
        let arguments = ["export", "six.leakscope", "--view", view, "--columns", columns, "--out", "six.svg"];
        stdout(command(folder.path(), &arguments).output().unwrap());
        let mut options = resvg::usvg::Options::default();
        [notosans::REGULAR_TTF, notosans::BOLD_TTF]
            .into_iter()
            .for_each(|font| options.fontdb_mut().load_font_data(font.into()));
        let tree =
            resvg::usvg::Tree::from_data(&std::fs::read(folder.path().join("six.svg")).unwrap(), &options).unwrap();
        let lines = lines_of(tree.root());
        assert!(lines.len() > 20);
        for (index, (text, rect)) in lines.iter().enumerate() {
            assert!(rect.left() >= 0.0 && rect.right() <= tree.size().width(), "{view} {columns}: {text}");
            let covered = lines[..index].iter().find(|(_, other)| other.shrink(2.0).intersects(rect.shrink(2.0)));
            assert!(covered.is_none(), "{view} {columns}: {text} on {covered:?}");
        }
    }
}

fn lines_of(group: &resvg::usvg::Group) -> Vec<(String, Rect)> {
    let lines = |node: &resvg::usvg::Node| match node {
        resvg::usvg::Node::Group(inner) => lines_of(inner),
        resvg::usvg::Node::Text(text) => {
            let rect = text.abs_bounding_box();
            vec![(
                text.chunks()[0].text().into(),
                Rect::from_x_y_ranges(rect.left()..=rect.right(), rect.top()..=rect.bottom()),
            )]
        }
        _ => Vec::new(),
    };
    group.children().iter().flat_map(lines).collect()
}

#[test]
fn shortcuts_are_named_as_the_system_names_them() {
    let (mut window, _folder) = example();
    for (system, keys) in
        [(egui::os::OperatingSystem::Mac, "Cmd+Enter"), (egui::os::OperatingSystem::Windows, "Ctrl+Enter")]
    {
        window.0.ctx.set_os(system);
        window.settle();
        window.text(&format!("Press Run ({keys})"));
    }
}
