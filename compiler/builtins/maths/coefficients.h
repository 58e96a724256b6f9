// Written by tools/coefficients.py. A constant is the sum of its parts, and the terms
// of a polynomial start with the lowest.
#pragma once

#include "compiler/builtins/types.h"

#if BITS == 32

static constant T ln2_parts[] = {0x1.62e4p-1f, 0x1.7f7d1cp-20f};
static constant T log10_2_parts[] = {0x1.3442p-2f, -0x1.95ec1p-19f};
static constant T log2_e_parts[] = {0x1.715476p+0f, 0x1.4ae0cp-26f};
static constant T log2_10_parts[] = {0x1.a934fp+1f, 0x1.2f346ep-24f};
static constant T twelfth_parts[] = {0x1.555556p-4f, -0x1.555556p-29f};
static constant T half_pi_parts[] = {0x1.921fb6p+0f, -0x1.777a5cp-25f, -0x1.ee59dap-50f};

// e^x = 1 + x + x^2 P(x)
// P takes -0.35 to 0.35, and adds an error of 2^-26.0.
static constant T exp_terms[] = {0x1.p-1f, 0x1.5554aap-3f, 0x1.5554d2p-5f, 0x1.122cc2p-7f,
                                 0x1.6d676p-10f};

// log(1 + x) = x + x^2 P(x)
// P takes -0.293 to 0.4143, and adds an error of 2^-25.0.
static constant T log_terms[] = {-0x1.fffff4p-2f, 0x1.5556e8p-2f, -0x1.0006eep-2f, 0x1.98da4p-3f,
                                 -0x1.52f53ap-3f, 0x1.30cb6p-3f,  -0x1.2798bcp-3f, 0x1.7039ecp-4f};

// tanh(x) = x + x^3 P(x^2)
// P takes 0 to 0.36, and adds an error of 2^-23.6.
static constant T tanh_terms[] = {-0x1.555378p-2f, 0x1.10a938p-3f, -0x1.abe0f8p-5f, 0x1.0041dep-6f};

// 2 atanh(x / 2) = x + x^3 / 12 + x^5 P(x^2)
// P takes 0 to 0.118, and adds an error of 2^-29.1.
static constant T atanh_terms[] = {0x1.997b18p-7f, 0x1.2f5b2ap-9f};

// sin(x) = x + x^3 P(x^2)
// P takes 0 to 0.66, and adds an error of 2^-27.7.
static constant T sin_terms[] = {-0x1.555542p-3f, 0x1.1105f6p-7f, -0x1.98d4cp-13f};

// cos(x) = 1 + x^2 P(x^2)
// P takes 0 to 0.66, and adds an error of 2^-32.7.
static constant T cos_terms[] = {-0x1.p-1f, 0x1.555548p-5f, -0x1.6c0aeap-10f, 0x1.998c34p-16f};

// asin(x) = x + x^3 P(x^2)
// P takes 0 to 0.25, and adds an error of 2^-27.6.
static constant T asin_terms[] = {0x1.5555cap-3f, 0x1.33016cp-4f, 0x1.7489e4p-5f, 0x1.8bb868p-6f,
                                  0x1.59c9acp-5f};

// atan(x) = x + x^3 P(x^2)
// P takes 0 to 1, and adds an error of 2^-26.0.
static constant T atan_terms[] = {-0x1.5554e6p-2f, 0x1.997ae8p-3f, -0x1.231bbp-3f, 0x1.b56ac4p-4f,
                                  -0x1.3683bap-4f, 0x1.64d1d6p-5f, -0x1.0fb2ap-6f, 0x1.85f124p-9f};

// erf(x) = x P(x^2)
// P takes 0 to 1, and adds an error of 2^-24.0.
static constant T small_erf_terms[] = {0x1.20dd74p+0f,  -0x1.81265p-2f, 0x1.ce0478p-4f,
                                       -0x1.b5684ep-6f, 0x1.411c8ap-8f, -0x1.2327fap-11f};

// erf(1 + x) = 1 - 2^P(x)
// P takes 0 to 3, and adds an error of 2^-24.5.
static constant T large_erf_terms[] = {-0x1.558ebp+1f,  -0x1.e7527ap+1f, -0x1.3773p+0f,
                                       -0x1.e2be1ap-5f, 0x1.a02f3cp-7f,  -0x1.9143d8p-10f};

// erfc(x) = e^(-x^2) P((x - 3) / (x + 3)) / (x + 3)
// P takes -0.715 to 0.55, and adds an error of 2^-23.9.
static constant T erfc_terms[] = {0x1.12f21ep+0f,   -0x1.c44c48p-1f, 0x1.2e31ep-1f,
                                  -0x1.3dea86p-2f,  0x1.e9dc4cp-4f,  -0x1.b7b0dap-6f,
                                  -0x1.95096ep-10f, 0x1.840776p-9f};

// 1 / gamma(1 + x) = 1 + x P(x)
// P takes -0.5 to 0.5, and adds an error of 2^-26.9.
static constant T gamma_terms[] = {0x1.2788dp-1f,  -0x1.4fcf42p-1f, -0x1.58179p-5f,
                                   0x1.55131ep-3f, -0x1.598c64p-5f, -0x1.3be9e4p-7f,
                                   0x1.d1fd74p-8f, -0x1.1ba6c8p-10f};

// log(gamma(x)) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x
// P takes 0 to 0.01, and adds an error of 2^-30.7.
static constant T stirling_terms[] = {0x1.55554ep-4f, -0x1.6abde2p-9f};

#else

static constant T ln2_parts[] = {0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45};
static constant T log10_2_parts[] = {0x1.34413509f78p-2, 0x1.fef311f12b358p-46};
static constant T log2_e_parts[] = {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
static constant T log2_10_parts[] = {0x1.a934f0979a371p+1, 0x1.7f2495fb7fa6dp-53};
static constant T twelfth_parts[] = {0x1.5555555555555p-4, 0x1.5555555555555p-58};
static constant T half_pi_parts[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
                                     -0x1.f1976b7ed8fbcp-110};

// e^x = 1 + x + x^2 P(x)
// P takes -0.35 to 0.35, and adds an error of 2^-55.4.
static constant T exp_terms[] = {
    0x1.0000000000006p-1,  0x1.5555555555558p-3,  0x1.5555555551a2bp-5,  0x1.111111110f9a6p-7,
    0x1.6c16c180decp-10,   0x1.a01a01af2c73cp-13, 0x1.a019a1a94df8dp-16, 0x1.71ddf94630ca6p-19,
    0x1.28a7749906a03p-22, 0x1.af5e4be7b72f5p-26};

// 2 atanh(x / 2) = x + x^3 / 12 + x^5 P(x^2)
// P takes 0 to 0.118, and adds an error of 2^-66.3.
static constant T atanh_terms[] = {
    0x1.9999999999b36p-7,  0x1.249249245718ep-9,  0x1.c71c722e7a9bp-12, 0x1.745ce980e4bb8p-14,
    0x1.3b1efe6f9593cp-16, 0x1.0f7e2eb3a7323p-18, 0x1.0e5339670c452p-20};

// sin(x) = x + x^3 P(x^2)
// P takes 0 to 0.66, and adds an error of 2^-57.3.
static constant T sin_terms[] = {-0x1.5555555555543p-3,  0x1.111111110ef06p-7,
                                 -0x1.a01a019adbfb5p-13, 0x1.71de34679079cp-19,
                                 -0x1.ae5d8f9861921p-26, 0x1.5d549b4c3dfdep-33};

// cos(x) = 1 + x^2 P(x^2)
// P takes 0 to 0.66, and adds an error of 2^-63.4.
static constant T cos_terms[] = {-0x1.p-1,
                                 0x1.5555555555547p-5,
                                 -0x1.6c16c16c14723p-10,
                                 0x1.a01a019baa314p-16,
                                 -0x1.27e4f74943963p-22,
                                 0x1.1ee967ffb4f9dp-29,
                                 -0x1.8f6a11bcfed2dp-37};

// asin(x) = x + x^3 P(x^2)
// P takes 0 to 0.25, and adds an error of 2^-55.9.
static constant T asin_terms[] = {0x1.5555555555387p-3, 0x1.333333336f857p-4, 0x1.6db6db41d69b1p-5,
                                  0x1.f1c72c6c474b7p-6, 0x1.6e89ef94a36f2p-6, 0x1.1c6c26168bf7ap-6,
                                  0x1.c6f89f62bff0cp-7, 0x1.8ee3c60dbd0c8p-7, 0x1.aabb50fcd7aap-8,
                                  0x1.40aca428d600fp-6, -0x1.0aeca137120ep-6, 0x1.05cb8df997b47p-5};

// atan(x) = x + x^3 P(x^2)
// P takes 0 to 1, and adds an error of 2^-55.1.
static constant T atan_terms[] = {
    -0x1.5555555555464p-2,  0x1.9999999985c9fp-3,  -0x1.2492491ffb049p-3, 0x1.c71c70b06021bp-4,
    -0x1.745d03516e0e5p-4,  0x1.3b12be9d93a39p-4,  -0x1.1108f1e5ea90ap-4, 0x1.e17b947b3440bp-5,
    -0x1.ad40673abe9fbp-5,  0x1.7f0c954e22d09p-5,  -0x1.4fa1873943b69p-5, 0x1.17b771964c42fp-5,
    -0x1.a8d8505ab767bp-6,  0x1.17e6a4718b2e7p-6,  -0x1.2f99298eb9e9dp-7, 0x1.ff3795cd4540bp-9,
    -0x1.3583b0596a227p-10, 0x1.dbb493836dac7p-13, -0x1.5aa12b977c9d4p-16};

// erf(x) = x P(x^2)
// P takes 0 to 1, and adds an error of 2^-55.9.
static constant T small_erf_terms[] = {
    0x1.20dd750429b6dp+0,  -0x1.812746b0379ap-2,   0x1.ce2f21a03fa85p-4,  -0x1.b82ce311af12fp-6,
    0x1.565bccef52debp-8,  -0x1.c02daebf4034fp-11, 0x1.f9a2968dc6b56p-14, -0x1.f4c81ecc6fb1dp-17,
    0x1.b96a324956bf8p-20, -0x1.5b825526472fep-23, 0x1.d383582b547cbp-27, -0x1.a0f59db2aa399p-31};

// erf(1 + x) = 1 - 2^P(x)
// P takes 0 to 5, and adds an error of 2^-52.5.
static constant T large_erf_terms[] = {
    -0x1.558eada6637f5p+1,  -0x1.e75328fe78993p+1,  -0x1.37627e9b6e6f8p+0,  -0x1.eb31365bdf4b8p-5,
    0x1.da575d649068ap-7,   -0x1.76033a58297b8p-9,  0x1.66ee9e5e87c06p-12,  0x1.3fc8484a7d4bdp-15,
    -0x1.4bf3ebf5ef425p-15, 0x1.e29ba181466cfp-17,  -0x1.d2f7d86335955p-19, 0x1.32770e4cf267cp-21,
    -0x1.c1b3e5382ca4bp-25, -0x1.2033aaef39214p-32, 0x1.58759c8f19bcbp-31,  -0x1.ab3846b3c8b83p-35};

// erfc(x) = e^(-x^2) P((x - 3) / (x + 3)) / (x + 3)
// P takes -0.715 to 0.81, and adds an error of 2^-53.4.
static constant T erfc_terms[] = {
    0x1.12f21ddd9f5e2p+0,   -0x1.c44c471baa377p-1,  0x1.2e326945de1e9p-1,   -0x1.3deb21415dae9p-2,
    0x1.e995f11b288c3p-4,   -0x1.b78993d708213p-6,  -0x1.3dd3e756e39b4p-10, 0x1.8dae3a58c087p-9,
    -0x1.1f78dd45348fp-11,  -0x1.22390bddd5106p-12, 0x1.c324d89115957p-14,  0x1.fe039d5dd486dp-16,
    -0x1.251c35b9d76fap-16, -0x1.3ee19587170eap-18, 0x1.73d24c57d4ef1p-19,  0x1.0c857442ccdc8p-20,
    -0x1.c5c1e5279d3acp-22, -0x1.e8eb543b575cbp-23, 0x1.17ea8592fc1e2p-24,  0x1.457001856da5fp-25,
    -0x1.821a3f46b3a82p-27};

// 1 / gamma(1 + x) = 1 + x P(x)
// P takes -0.5 to 0.5, and adds an error of 2^-57.5.
static constant T gamma_terms[] = {
    0x1.2788cfc6fb619p-1,   -0x1.4fcf4026afa2ep-1,  -0x1.5815e8fa27162p-5,  0x1.5512320b44028p-3,
    -0x1.59af103c2f64cp-5,  -0x1.3b4af2849487fp-7,  0x1.d919c5243d1bfp-8,   -0x1.317112c4da57bp-10,
    -0x1.c364f8a089ddcp-13, 0x1.0c8a760e17a1ap-13,  -0x1.51cfc01c11d14p-16, -0x1.4fa636a5233dbp-20,
    0x1.306a2fab14369p-20,  -0x1.ba3179fd329f8p-23, 0x1.2998466c771f2p-28,  0x1.6f4ef654c976cp-28};

// log(gamma(x)) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x
// P takes 0 to 0.01, and adds an error of 2^-55.7.
static constant T stirling_terms[] = {0x1.55555555554cfp-4, -0x1.6c16c163d9748p-9,
                                      0x1.a019b90a19715p-11, -0x1.37d204209067p-11,
                                      0x1.9f396e481f25ep-11};

#endif

// 2 / pi, with the point after the first word.
static constant ulong two_over_pi_words[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
