#pragma once

#include <string>
#include <string_view>

namespace sweepd {

/// From the operating system's generator.
std::string randomHex(size_t bytes);
std::string base64(std::string_view bytes);
/// HMAC-SHA256, in hex.
std::string sign(std::string_view secret, std::string_view message);
/// RS256, as bytes. Throws for a key that is no private RSA key in PEM.
std::string signWithRsa(std::string_view privateKey, std::string_view message);
/// Takes the same time wherever the two differ.
bool sameSignature(std::string_view a, std::string_view b);

}  // namespace sweepd
