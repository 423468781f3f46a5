#include "calls.h"

#include <emscripten/em_js.h>

EM_JS(double, pass_text, (const char* text, size_t size, bool is_question),
      { return Module["takeText"](text, size, is_question); })

namespace tensorlane {

void tell(std::string_view text) { pass_text(text.data(), text.size(), false); }

double ask(std::string_view text) { return pass_text(text.data(), text.size(), true); }

}  // namespace tensorlane
