//! Carries out the views' commands.

use super::app::App;
use super::command::Command;
use super::disk::{Dialog, DiskTask};
use super::state::{Editor, RunningStudy, Topic};
use crate::analysis::{ReplyStart, Side, Watch};
use crate::compute::Precision;
use crate::model::{Detail, ModelSpec};
use crate::service::LongRun;
use crate::store::View;

impl App {
    pub(super) fn apply(&mut self, command: Command) {
        let Self { state, views, .. } = self;
        let inputs = &mut state.editor.inputs;
        match command {
            Command::Run => state.run(),
            Command::Stop => state.runner.stop(&mut state.files),
            Command::Undo => state.adjust(Editor::undo),
            Command::Redo => state.adjust(Editor::redo),

            Command::SetPrompt(prompt) => state.edit_question(|inputs| inputs.prompt = prompt),
            Command::SetSystem(system) => state.edit_question(|inputs| inputs.system = system),
            Command::SetReplyStart(text) => {
                inputs.borrows_start = false;
                state.adjust(|editor| editor.inputs.start.text = text);
            }
            Command::Branch(tokens) => {
                state.editor.checkpoint();
                state.screen.selection.side = Side::Method;
                state.screen.selection.step = tokens.len().checked_sub(1);
                state.editor.inputs.start = ReplyStart { tokens, text: String::new() };
                state.run();
            }
            Command::StopForcing => state.adjust(|editor| editor.inputs.start = ReplyStart::default()),
            Command::MoveImage { from, to } => state.edit_question(|inputs| {
                let picture = inputs.pictures.remove(from);
                inputs.pictures.insert(to, picture);
            }),
            Command::RemoveImage(image) => state.edit_question(|inputs| inputs.remove_picture(image)),
            Command::SetAsked(asked) => state.adjust(|editor| editor.inputs.asked = asked),
            Command::SetPartImage(part, image) => inputs.set_part_image(part, image),
            Command::SetPair(pair) => state.adjust(|editor| editor.inputs.pair = Some(pair)),
            Command::SetCaption(subject, text) => state.adjust(|editor| editor.inputs.set_caption(subject, text)),
            Command::Watch(word) => match Watch::check(word.trim()) {
                Ok(()) if word.trim().is_empty() || inputs.watched.iter().any(|own| own == word.trim()) => {}
                Ok(()) => inputs.watched.push(word.trim().into()),
                Err(error) => state.notices.warn(Topic::Other, error),
            },
            Command::Unwatch(index) => _ = inputs.watched.remove(index),
            Command::FollowUp(answer) => {
                state.editor.checkpoint();
                state.edit_question(|inputs| inputs.follow_up(&answer));
                views.sidebar.focuses_prompt = true;
            }
            Command::ReturnToTurn(index) => {
                state.editor.checkpoint();
                state.edit_question(|inputs| inputs.return_to_turn(index));
                state.resume();
            }
            Command::OpenQuestion(request) => state.open_question(*request),

            Command::SetValue(parameter, value) => {
                state.adjust(|editor| editor.preferences.settings.spec.values.set(parameter, value))
            }
            Command::SelectMethod(spec) => state.select_method(&spec),
            Command::SelectCell(spec) => state.adjust(|editor| {
                editor.select_method(&spec);
                editor.preferences.settings.spec = spec;
            }),
            Command::RemoveMethod(spec) => {
                state.editor.checkpoint();
                if spec.identity() == state.editor.spec().identity() {
                    state.select_method(&state.editor.plain_focus());
                }
                state.editor.inputs.methods.retain(|other| other.identity() != spec.identity());
            }
            Command::TryEveryMethod => {
                state.editor.add_every_method();
                state.run();
            }
            Command::UsePaperValues => {
                state.select_method(&state.editor.plain_focus());
                state.adjust(|editor| editor.preferences.settings = editor.preferences.settings.with_paper_values());
            }
            Command::UseStartingValues => {
                state.select_method(&state.editor.plain_focus());
                state.adjust(Editor::return_to_start);
            }
            Command::Continue => {
                state.editor.checkpoint();
                state.editor.preferences.settings = state.editor.preferences.settings.twice_as_long();
                state.run();
            }
            Command::UseNativeDetail => {
                state.editor.preferences.detail = Some(Detail::Native);
                state.run();
            }
            Command::AdoptMethods(plan) => {
                state.adopt_methods(&plan);
                state.resume();
            }
            Command::SetPreferences(preferences) => state.adjust(|editor| editor.preferences = *preferences),

            Command::SetModel(spec) => state.use_model(spec),
            Command::SetOtherModel(model) => {
                state.editor.checkpoint();
                state.editor.inputs.other_model = model;
                if state.editor.inputs.other_model.is_some() {
                    state.screen.view = View::Compare;
                    state.run();
                }
            }
            Command::CheckExactly => {
                state.pin();
                // Another model's tokens would mean something else, but these are this one's.
                let start = state.editor.inputs.start.clone();
                state.use_model(ModelSpec { precision: Precision::Exact, ..state.editor.preferences.model.clone() });
                state.editor.inputs.start = start;
                state.run();
                state.notices.tell(
                    "The precision is now exact; the model menu switches back. The int8 result is pinned under the \
                     answers, with a bar where it starts to differ.",
                );
            }
            Command::Connect(remote) => state.connect(remote),
            Command::UseServer(spec) => state.use_server(spec),
            Command::StartAudit(request) => {
                state.notices.clear();
                let settings = request.settings.clone();
                match &mut state.runner.server {
                    Some(server) => server.start_audit(*request),
                    None => state.runner.start_long_run(LongRun::evaluate(*request), settings),
                }
            }
            Command::Disconnect => state.runner.disconnect(&mut state.files),

            Command::StartStudy(study) => {
                state.run();
                state.runner.study = state.runner.is_live.then(|| RunningStudy::of(study));
            }
            Command::StopStudy => state.runner.study = None,
            Command::KeepMatrix(matrix) => state.screen.studies.keep_matrix(matrix),
            Command::RunChain(request) => state.run_chain(*request),
            Command::StartLongRun(run, settings) => {
                state.notices.clear();
                state.runner.start_long_run(run, settings);
            }

            Command::Show(view) => state.screen.view = view,
            Command::Select(selection) => state.screen.selection = selection,
            Command::SelectHeads(heads) => state.screen.heads = heads,
            Command::Pin => state.pin(),
            Command::Unpin(index) => _ = state.screen.pins.remove(index),
            Command::Tell(news) => state.notices.tell(news),
            Command::Dismiss(index) => _ = state.notices.0.remove(index),
            Command::ClearProblems(topic) => state.notices.mended(topic),

            Command::OpenFixDialog => {
                if let Some(server) = &mut state.runner.server {
                    server.start_fix((*state.editor.inputs.origin).clone());
                }
                views.fix.open(state.editor.preferences.folder_to_write_in());
            }
            Command::OpenSettings => views.settings.is_open = true,
            Command::Enlarge(image) => {
                views.enlarged.show_image(image);
                state.files.send(DiskTask::Enlarge(state.editor.inputs.pictures[image].clone()));
            }
            Command::OpenRecipePanel => views.recipe.open(state.editor.spec()),
            Command::SaveRun(extension) => {
                state.notices.mended(Topic::Writing);
                views.save.open_for_run(&state.context(&self.outbox), extension);
            }
            Command::ExportView(format) => {
                state.notices.mended(Topic::Writing);
                views.save.open_for_view(&state.context(&self.outbox), format);
            }
            Command::Ask(dialog @ Dialog::Save(_)) => {
                state.files.ask(dialog, state.editor.preferences.folder_to_write_in())
            }
            Command::Ask(dialog) => state.files.ask(dialog, state.editor.preferences.folder.clone()),
            Command::SwitchWork(work) => {
                self.save();
                self.state.files.send(DiskTask::SwitchTo(work));
            }
            Command::ReadPreview(path) => state.screen.read_preview(path, &mut state.files),
            Command::Disk(task) => state.files.send(task),
        }
    }
}
