#include <netdb.h>
#include <sys/stat.h>

#include "cluster/agent/node/gpus.hpp"
#include "cluster/agent/node/sockets.hpp"
#include "cluster/agent/worker/redactor.hpp"
#include "cluster/process/files.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd::agent {
namespace {

TEST(NodeChecks, ReadRealNvidiaSmiOutput) {
  const Strings lines = split(testData("nvidia-smi-h200.txt"), '\n');
  EXPECT_EQ(describeBusyGpu(parseNvidiaSmi(lines.at(1)), {}), std::nullopt);
  EXPECT_THAT(describeBusyGpu(parseNvidiaSmi(lines.at(3)), {"0"}).value_or(""),
              HasSubstr("21455 of 143771"));
  EXPECT_EQ(describeBusyGpu(parseNvidiaSmi(lines.at(3)), {"1"}), std::nullopt);
  const auto amd = parseAmdSmi("gpu,total_vram,used_vram\n0,196592,283\n1,196592,190000\n");
  EXPECT_THAT(describeBusyGpu(amd, {}).value_or(""), HasSubstr("GPU 1"));
}

TEST(Listeners, AreTheSameByEitherSource) {
  for (const char* address : {"127.0.0.1", "127.0.0.2", "::1"}) {
    const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    ASSERT_EQ(getaddrinfo(address, "0", &hints, &found), 0);
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> place(found, freeaddrinfo);
    const Fd server(socket(place->ai_family, SOCK_STREAM, 0));
    const bool isBound = bind(server.get(), place->ai_addr, place->ai_addrlen) == 0;
    const bool hostLacksIpv6 = !isBound && place->ai_family == AF_INET6;
    if (hostLacksIpv6) continue;
    ASSERT_EQ(listen(server.get(), 1), 0);
    ASSERT_EQ(getsockname(server.get(), place->ai_addr, &place->ai_addrlen), 0);
    // The port lies at the same place in both families.
    const int port = ntohs(reinterpret_cast<sockaddr_in*>(place->ai_addr)->sin_port);
    struct stat status {};
    ASSERT_EQ(fstat(server.get(), &status), 0);

    for (const auto& listeners : {tcpListeners(), tcpListenersInProc()}) {
      const auto own = std::ranges::find(listeners, status.st_ino, &Listener::inode);
      ASSERT_NE(own, listeners.end()) << address;
      EXPECT_EQ(own->endpoint.address, address);
      EXPECT_EQ(own->endpoint.port, port);
    }
  }
}

TEST(Redactor, HidesASecretWhereverAReadCutsIt) {
  const std::string text = "a hf_secretvalue b";
  for (size_t cut = 0; cut <= text.size(); ++cut) {
    Redactor redactor(Environment{{"HF_TOKEN", "hf_secretvalue"}});
    std::string seen = redactor.feed(text.substr(0, cut));
    seen += redactor.feed(text.substr(cut));
    EXPECT_THAT(seen + redactor.finish(), testing::MatchesRegex("a [^_]+ b"));
  }
}

}  // namespace

}  // namespace sweepd::agent
