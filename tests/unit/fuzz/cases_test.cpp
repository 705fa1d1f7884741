// The fuzzer's seeds and findings.
#include "tests/support/expectations.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size);

namespace sweepd {
namespace {

TEST(FuzzCases, ThrowNothingButInputErrors) {
  for (const auto& entry : fs::directory_iterator(SWEEPD_TEST_DATA "/../fuzz/cases")) {
    const std::string input = readFile(entry).value_or("");
    EXPECT_NO_THROW(LLVMFuzzerTestOneInput(input.data(), input.size())) << entry;
  }
}

}  // namespace
}  // namespace sweepd
