"""Write TFLite models, and cut parts out of them."""

import flatbuffers
from ai_edge_litert import schema_py_generated as schema


def serialise(model: schema.ModelT) -> bytes:
    builder = flatbuffers.Builder(1 << 20)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def extract(content: bytes, inputs: list[str], outputs: list[str]) -> bytes:
    """The part of a model that computes the named output tensors from the named input tensors."""
    model = schema.ModelT.InitFromPackedBuf(content)
    graph = model.subgraphs[0]
    named = {tensor.name.decode(): index for index, tensor in enumerate(graph.tensors)}
    graph.inputs, graph.outputs = [named[name] for name in inputs], [named[name] for name in outputs]

    needed, operators = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs).difference(graph.inputs):
            operators.append(operator)
            needed.update(operator.inputs)
    graph.operators = operators[::-1]

    # The engine refuses a model that so much as lists an operator which it does not know.
    codes = sorted({operator.opcodeIndex for operator in operators})
    model.operatorCodes = [model.operatorCodes[code] for code in codes]
    for operator in operators:
        operator.opcodeIndex = codes.index(operator.opcodeIndex)
    kept = {graph.tensors[index].buffer for index in needed}
    model.buffers = [buffer if index in kept else schema.BufferT() for index, buffer in enumerate(model.buffers)]
    model.metadata = model.signatureDefs = None
    return serialise(model)
