"""StructLens trees and their edit distances. Arrays in, arrays out."""
