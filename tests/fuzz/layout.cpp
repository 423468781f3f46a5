#include "layout.h"

#include <cstdlib>
#include <fstream>
#include <iterator>

namespace tensorlane::fuzz {
namespace {

// By the tables' names, without their namespace.
using Layouts = std::map<std::string, Layout>;

void add_schema(Layouts& layouts, const std::string& name) {
  const char* folder = std::getenv("TENSORLANE_SCHEMAS");
  std::ifstream file(std::string(folder == nullptr ? "." : folder) + "/" + name + ".bfbs", std::ios::binary);
  file.exceptions(std::ios::failbit);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const reflection::Schema& schema = *reflection::GetSchema(bytes.data());
  const auto layout_at = [&](uint32_t index) {
    const std::string full = schema.objects()->Get(index)->name()->str();
    return &layouts[full.substr(full.rfind('.') + 1)];
  };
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

const Layout* load(std::initializer_list<const char*> schemas, const char* root) {
  static std::map<std::string, Layouts> all;
  Layouts& layouts = all[*std::rbegin(schemas)];
  for (const char* name : schemas) add_schema(layouts, name);
  return &layouts.at(root);
}

}  // namespace

const Layout* root_layout(std::string_view identifier) {
  static const std::map<std::string_view, const Layout*> roots{{"TFL3", load({"tflite"}, "Model")},
                                                               {"CIR0", load({"tflite", "circle"}, "Model")},
                                                               {"TLGR", load({"recipe"}, "Recipe")},
                                                               {"M001", load({"tflite_metadata"}, "ModelMetadata")}};
  const auto found = roots.find(identifier);
  return found == roots.end() ? nullptr : found->second;
}

}  // namespace tensorlane::fuzz
