from ..base import Reader


class OtlpReader(Reader):
    format = "otlp"
    name = "OTLP/JSON (GenAI, OpenInference)"
