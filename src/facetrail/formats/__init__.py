"""The field's file formats, one module each. Only this package knows conventions other than facetrail's own."""
