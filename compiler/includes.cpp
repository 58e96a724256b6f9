#include "compiler/includes.h"

#include <clang/Lex/Preprocessor.h>

#include "compiler/messages.h"

extern "C" {
#include "formats/request.h"
}

using namespace clang;

namespace {

class Follower : public PPCallbacks {
 public:
  Follower(Preprocessor &preprocessor, const compile_job &given, std::string &whole_source)
      : sources(preprocessor.getSourceManager()),
        language(preprocessor.getLangOpts()),
        job(given),
        whole(whole_source) {}

  void LexedFileChanged(FileID file, LexedFileChangeReason reason, SrcMgr::CharacteristicKind,
                        FileID left, SourceLocation) override {
    if (reason == LexedFileChangeReason::ExitFile) {
      if (!is_current(left)) return;
      close_file();
    } else {
      bool is_users =
          is_current(sources.getFileID(sources.getExpansionLoc(sources.getIncludeLoc(file))));
      if (!is_users && file != sources.getMainFileID()) return;
      open.push_back({file, sources.getBufferData(file).starts_with("\xef\xbb\xbf") ? 3U : 0U});
    }
    mark_line();
  }

  void InclusionDirective(SourceLocation hash, const Token &, StringRef, bool, CharSourceRange name,
                          OptionalFileEntryRef file, StringRef, StringRef, const Module *, bool,
                          SrcMgr::CharacteristicKind) override {
    if (!file || !is_current(sources.getFileID(hash))) return;
    if (seen.insert(&file->getFileEntry()).second) note(*file);
    cut(hash, Lexer::getAsCharRange(sources.getExpansionRange(name), sources, language).getEnd());
  }

  // Outside a header, this one draws a warning.
  void PragmaDirective(SourceLocation hash, PragmaIntroducerKind kind) override {
    if (kind != PIK_HashPragma || !is_current(sources.getFileID(hash))) return;
    std::optional<Token> word = Lexer::findNextToken(hash, sources, language);
    if (word) word = Lexer::findNextToken(word->getLocation(), sources, language);
    if (word && Lexer::getSpelling(*word, sources, language) == "once") {
      cut(hash, word->getEndLoc());
    }
  }

  void EndOfMainFile() override {
    if (!open.empty()) close_file();
  }

 private:
  struct OpenFile {
    FileID id;
    unsigned copied; // bytes
  };

  SourceManager &sources;
  const LangOptions &language;
  const compile_job &job;
  std::string &whole;
  std::vector<OpenFile> open; // the user's files, without clang's own
  llvm::DenseSet<const FileEntry *> seen;
  size_t included_bytes = 0;

  bool is_current(FileID file) const {
    return !open.empty() && open.back().id == file;
  }

  void note(FileEntryRef file) {
    job.note_include(file.getName().str().c_str());
    included_bytes += size_t(file.getSize());
    if (job.source.length + included_bytes <= COMPILER_MAX_SOURCE_BYTES) return;
    refuse("with " + file.getName() + ", the source is larger than the limit of " +
           Twine(COMPILER_MAX_SOURCE_BYTES >> 20) + " MiB");
  }

  void cut(SourceLocation start, SourceLocation end) {
    OpenFile &file = open.back();
    whole += sources.getBufferData(file.id).slice(file.copied, sources.getFileOffset(start));
    file.copied = sources.getFileOffset(end);
  }

  void close_file() {
    whole += sources.getBufferData(open.back().id).substr(open.back().copied);
    whole += "\n\n"; // the last line may end with a backslash
    open.pop_back();
  }

  void mark_line() {
    const OpenFile &file = open.back();
    PresumedLoc place = sources.getPresumedLoc(sources.getComposedLoc(file.id, file.copied));
    llvm::raw_string_ostream(whole)
        << "#line " << place.getLine() << " \"" << Lexer::Stringify(place.getFilename()) << "\"\n";
  }
};

} // namespace

void follow_includes(Preprocessor &preprocessor, const compile_job &job,
                     std::string &whole_source) {
  preprocessor.addPPCallbacks(std::make_unique<Follower>(preprocessor, job, whole_source));
}
