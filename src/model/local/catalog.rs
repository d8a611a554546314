//! The models that can be had by name, each pinned to exact bytes.

pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";

pub struct PinnedModel {
    pub name: &'static str,
    pub repository: &'static str,
    pub commit: &'static str,
    pub files: [PinnedFile; 3],
}

pub struct PinnedFile {
    pub name: &'static str,
    pub size: u64,
    pub sha256: &'static str,
}

const fn pinned(name: &'static str, size: u64, sha256: &'static str) -> PinnedFile {
    PinnedFile { name, size, sha256 }
}

const SMOLLM2_TOKENIZER: PinnedFile = pinned(
    TOKENIZER,
    2_104_556,
    "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
);

pub static MODELS: [PinnedModel; 3] = [
    PinnedModel {
        name: "smollm2-135m",
        repository: "HuggingFaceTB/SmolLM2-135M-Instruct",
        commit: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        files: [
            pinned(
                CONFIG,
                861,
                "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
            ),
            SMOLLM2_TOKENIZER,
            pinned(
                WEIGHTS,
                269_060_552,
                "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
            ),
        ],
    },
    PinnedModel {
        name: "smollm2-360m",
        repository: "HuggingFaceTB/SmolLM2-360M-Instruct",
        commit: "a10cc1512eabd3dde888204e902eca88bddb4951",
        files: [
            pinned(
                CONFIG,
                846,
                "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee",
            ),
            SMOLLM2_TOKENIZER,
            pinned(
                WEIGHTS,
                723_674_912,
                "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
            ),
        ],
    },
    PinnedModel {
        name: "smollm2-1.7b",
        repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        commit: "31b70e2e869a7173562077fd711b654946d38674",
        files: [
            pinned(
                CONFIG,
                908,
                "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea",
            ),
            SMOLLM2_TOKENIZER,
            pinned(
                WEIGHTS,
                3_422_777_952,
                "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
            ),
        ],
    },
];

pub fn find(name: &str) -> Option<&'static PinnedModel> {
    MODELS
        .iter()
        .find(|model| model.name.eq_ignore_ascii_case(name))
}
