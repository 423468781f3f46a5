#include "layout.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>

namespace tensorlane::fuzz {
namespace {

// The keys are the tables' names, without their namespace.
using Layouts = std::map<std::string, Layout>;

std::filesystem::path schema_folder() {
  const char* folder = std::getenv("TENSORLANE_SCHEMAS");
  return folder == nullptr ? "." : folder;
}

std::string read_schema(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  return {std::istreambuf_iterator<char>(file), {}};
}

Layout* layout_named(Layouts& layouts, const reflection::Object& table) {
  const std::string full = table.name()->str();
  return &layouts[full.substr(full.rfind('.') + 1)];
}

void add_schema(Layouts& layouts, const reflection::Schema& schema) {
  // A schema may declare only where it differs from another, which its root names.
  const auto* attributes = schema.root_table()->attributes();
  if (const auto* base = attributes == nullptr ? nullptr : attributes->LookupByKey("extends")) {
    const std::string bytes = read_schema(schema_folder() / (base->value()->str() + ".bfbs"));
    add_schema(layouts, *reflection::GetSchema(bytes.data()));
  }
  const auto layout_at = [&](uint32_t index) { return layout_named(layouts, *schema.objects()->Get(index)); };
  for (uint32_t index = 0; index < schema.objects()->size(); ++index) {
    for (const reflection::Field* stored : *schema.objects()->Get(index)->fields()) {
      if (stored->deprecated()) continue;
      const reflection::Type& type = *stored->type();
      const Field fresh{stored->name()->str(), type.base_type(), type.element(), stored->default_integer()};
      Field& field = layout_at(index)->emplace(stored->id(), fresh).first->second;
      if (type.base_type() == reflection::Obj || type.element() == reflection::Obj)
        field.tables[0] = layout_at(type.index());
      if (type.base_type() != reflection::Union) continue;
      for (const reflection::EnumVal* variant : *schema.enums()->Get(type.index())->values()) {
        if (variant->value() != 0) field.tables[variant->value()] = layout_at(variant->union_type()->index());
      }
    }
  }
}

// The keys are the files' identifiers.
using Roots = std::map<std::string, const Layout*, std::less<>>;

Roots load_roots() {
  static std::map<std::string, Layouts> all;
  Roots roots;
  for (const auto& entry : std::filesystem::directory_iterator(schema_folder())) {
    if (entry.path().extension() != ".bfbs") continue;
    const std::string bytes = read_schema(entry.path());
    const reflection::Schema& schema = *reflection::GetSchema(bytes.data());
    const std::string identifier = schema.file_ident()->str();
    add_schema(all[identifier], schema);
    roots[identifier] = layout_named(all[identifier], *schema.root_table());
  }
  if (roots.empty()) throw std::runtime_error("TENSORLANE_SCHEMAS must name a folder of .bfbs files");
  return roots;
}

}  // namespace

const Layout* root_layout(std::string_view identifier) {
  static const Roots roots = load_roots();
  const auto found = roots.find(identifier);
  return found == roots.end() ? nullptr : found->second;
}

}  // namespace tensorlane::fuzz
