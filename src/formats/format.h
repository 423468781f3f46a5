// How a file format is recognized and opened. formats.cpp has the table of them.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "formats/importer.h"

namespace tensorlane {

// A format is recognized from this many bytes at the start of a file, so that a wrong file is refused before it is
// copied. js/io/file-kind.ts has the same number.
inline constexpr size_t kHeadSize = 512;

// Says when operators that are not supported are refused: all together as the file is opened, or each as it is lowered.
enum class Refusal : uint8_t { kAtOnce, kWhenLowered };

// The files that hold a model's weights, by the names that the model gives them.
using ExternalData = std::map<std::string, Bytes, std::less<>>;

struct ExternalFile {
  // It is the model's own text, and is not checked.
  std::string name;
  // Where its last tensor ends. A file may claim more than any integer holds.
  double size;
};

// What `inspectModel` can tell of a model that may not run.
struct Survey {
  // This has only signatures and metadata, and no signatures if their types are not supported.
  Program program;
  // This is `OperatorInfo[]` in js/types.ts.
  Json operators = Json::array();
};

struct Format {
  // `head` is shorter than kHeadSize only if the file is.
  bool (*recognizes)(std::string_view head);
  // The importer may keep the files, and use the weights where they lie.
  std::unique_ptr<Importer> (*make_importer)(Bytes file, const ExternalData& external, Refusal refusal);
  Survey (*survey)(Bytes file);
  // Whether a ZIP archive of other files may be appended to a model. JavaScript reads it.
  bool has_archive = false;
  // Lists the files that `make_importer` will look for, each once. It is null if the format keeps its weights in one.
  std::vector<ExternalFile> (*external_files)(const Bytes& file) = nullptr;
  // Whether a file gives the type of every tensor, and not only those of its inputs and outputs.
  bool declares_types = true;
};

// Gives the format of a user's file that starts with these bytes, or null.
const Format* find_format(std::string_view start);

// Like `find_format`, but throws if no format recognizes the file.
const Format& format_of(const Bytes& file);

// Opens a user's file, or the recipe of a graph that was built in JavaScript.
std::unique_ptr<Importer> import_model(Bytes file, const ExternalData& external = {});

}  // namespace tensorlane
